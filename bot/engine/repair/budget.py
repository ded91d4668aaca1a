"""How many more requests a reply's repairs may make."""

SENTENCES_A_REPLY = 8  # A reply may use the whole budget of this many sentences.


class Budget:
    """`size` is for each sentence. It is also how often a reply may pay for its whole prompt again."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._sentence = size
        self._reply = size * SENTENCES_A_REPLY
        self._prompts = size

    def begin_sentence(self) -> None:
        self._sentence = self._size

    def left(self, *, whole_prompt: bool = False) -> int:
        """For the present sentence."""
        return min(self._sentence, self.left_in_reply(whole_prompt=whole_prompt))

    def left_in_reply(self, *, whole_prompt: bool = False) -> int:
        return min(self._reply, self._prompts) if whole_prompt else self._reply

    def spend(self, *, whole_prompt: bool = False) -> None:
        self._sentence -= 1
        self._reply -= 1
        self._prompts -= whole_prompt

    def spend_all(self) -> None:
        """The provider will take no further request for now."""
        self._reply = 0
