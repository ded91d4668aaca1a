"""Finds what a player asks. An answer may have to say again what earlier replies have said."""

import re

_LOOK = 600  # Characters at a message's end.
_QUESTION = re.compile(r"""(?<![^.!?…\n"“*])[^.!?…\n"“*]*\?""")
_AGAIN = re.compile(
    r"(?i)\b(?:wh(?:at|o|ere|en|ich)|how)\b(?! if| about)[^.!?\n]{0,80}"
    r"\b(?:again|(?:did|do) \w+ (?:just )?say)\?"
    r"""|(?:\A|[.!?…:,\n"“*(—–>]|@\w+|(?:can|could|would|will) you"""
    r"|\b(?:asks|(?:I|we)(?: really| just)? (?:ask|need|want)) \w+ to)"
    r" {0,3}(?:(?:please|just|now|okay|ok|so),? ){0,3}"
    r"(?:remind (?:me|us)|repeat (?:that|it|the|what)"
    r"|(?:say|tell|read|sing|recite|explain) [^.!?\n]{0,40}\b(?:again|once more|one more time))\b"
)


def questions_in(text: str) -> str:
    return " ".join(_QUESTION.findall(text[-_LOOK:]))


def asks_again(text: str) -> bool:
    """Tells whether the player wants to hear something once more, as in `Remind me of the password.`"""
    return _AGAIN.search(text[-_LOOK:]) is not None
