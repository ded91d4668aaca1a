"""Tells who the authors of a scene's lines are now: under which names, and with which persona."""

from collections.abc import Container, Mapping, Sequence

from discord.utils import time_snowflake

from bot.chat.speakers import Participants, Role, Speaker
from bot.storage.records import Persona
from bot.storage.roleplay import ListedCharacter
from bot.ui.scenes.lines import Line
from bot.ui.scenes.webhooks import shown_name

_UNKNOWN_MEMBER = "Someone"


def _of_character(who: ListedCharacter, taken: Container[str]) -> Speaker:
    others = (name for name in dict.fromkeys((who.nickname, *who.former_names)) if name not in taken)
    return Speaker(Role.CHARACTER, who.key, who.name, tuple(others))


class SceneSpeakers:
    def __init__(
        self,
        cast: Sequence[ListedCharacter],
        personas: Mapping[int, Persona],
        member_names: Mapping[int, Sequence[str]],
    ) -> None:
        """`member_names` are those that each member has had in the scene, the present one last."""
        self.cast = [_of_character(each, {other.name for other in cast}) for each in cast]
        self._personas, self._member_names = personas, member_names
        self._holders: dict[str, list[tuple[int, Speaker]]] = {}  # By name: who has had it, from which id on.
        for each, speaker in zip(cast, self.cast, strict=True):
            for name, since in zip((each.name, *each.former_names), each.named_at, strict=False):
                holders = self._holders.setdefault(shown_name(name), [])
                holders.append((time_snowflake(since), speaker))
                holders.sort(key=lambda holder: -holder[0])
        self._known: dict[Speaker, Speaker] = {}

    def of_each(self, lines: Sequence[Line]) -> list[Speaker]:
        return [self._known.get(line.author) or self.of(line) for line in lines]

    def of(self, line: Line) -> Speaker:
        """Returns who said a line. A character's name stands for the one who had it at the time."""
        if known := self._known.get(author := line.author):
            return known
        if author.role is Role.CHARACTER:
            for since, holder in self._holders.get(author.name, ()):
                if since <= line.id:
                    return holder
        if author.role is not Role.MEMBER:
            return author
        return self._known.setdefault(author, self.member(int(author.key), author.name))

    def member(self, user_id: int, shown: str = _UNKNOWN_MEMBER) -> Speaker:
        persona, names = self._personas.get(user_id), self._member_names.get(user_id) or (shown,)
        chosen = [self._distinct(persona.name, user_id, names[-1]), persona.name] if persona else []
        name, *others = dict.fromkeys((*chosen, *reversed(names)))
        return Speaker(Role.MEMBER, str(user_id), name, tuple(others), persona.description if persona else "")

    def _distinct(self, name: str, user_id: int, shown: str) -> str:
        """Returns a persona's name, with its member's if someone else in the scene is called so too."""
        members = (names[-1] for other, names in self._member_names.items() if names and other != user_id)
        taken = map(str.casefold, (*members, *(each.name for each in self.cast)))
        return f"{name} ({shown})" if name.casefold() in taken else name

    def with_personas(self, text: str) -> str:
        """Returns a line in which a mention of a member names their persona."""
        for user_id in self._personas.keys() & self._member_names.keys() if "@" in text else ():
            for shown in self._member_names[user_id][-1:]:
                text = text.replace(f"@{shown}", f"@{self._personas[user_id].name}")
        return text

    def participants(
        self, own: Speaker, spoken: Sequence[Speaker], asker: Speaker, owner_id: int
    ) -> Participants:
        """A scene from before owners were stored counts as begun by its first player."""
        present = dict(zip(map(id, spoken), spoken, strict=True)).values()  # Far quicker than hashing each.
        first, last = (
            next((each for each in run if each.is_player), asker) for run in (present, reversed(spoken))
        )
        user = self.member(owner_id) if owner_id and str(owner_id) != asker.key else asker
        user = user if owner_id else first
        others = [each for each in dict.fromkeys((user, *present, asker, *self.cast)) if each != own]
        return Participants(own, user, last, others)
