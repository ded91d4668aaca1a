"""Leaves out of a text what a card or a player forbids, since they do not ask for that."""

import re

_NEGATION = r"never|don['’]t|do not"
_COMPLAINT = (
    r"you keep (?:writ|say|us|repeat|describ|mention)ing|(?:sick|tired) of (?:read|hear|see)ing"
    r"|overus(?:e|ed|ing)"
)
# A prohibition ends where more is told or asked for: `Never write for Tom, who is a mage`.
_IN_SCOPE = (
    r"(?:(?!; |, (?:who|whose|just|only|instead)\b| (?:above|without|unless|except|until|because)\b)[^.!?\n])"
)
# One that lists wordings goes on to the end of its sentence.
_LISTS_WORDINGS = r"""["“:]|\b(?:words?|phrases?|clich[eé]s?|terms?|expressions?|such as|that)\b"""
_FORBIDS = re.compile(
    r"""(?i)(?P<speech>(?<!\w)["“](?! )[^"“”\n]+(?<![ \\:])["”](?![\w:]))"""
    # Two negations ask for it: `can't stop twirling her hair`.
    rf"|(?P<asks>(?:\b(?:{_NEGATION}|not|cannot)|n['’]t) (?:ever )?(?:stop|quit|forget|fail|hesitate))"
    # `I never touch it` is no order, but `I never want to read it` is.
    r"|(?:(?<!\bI )(?<!\bwe )|(?=(?:[\w'’]{1,30} ){1,3}(?:want|wish|like|need|use|say|write|read|hear)\b))"
    rf"\b(?:{_NEGATION}|(?<!\ba )stop|quit|avoid|no more|refrain|banned|forbidden|{_COMPLAINT})\b"
    rf"(?:[^.!?\n]{{0,200}}:\n(?:.+\n?)*|{_IN_SCOPE}{{0,80}}(?:{_LISTS_WORDINGS})[^.!?\n]*|{_IN_SCOPE}*)"
)
_ABOUT_WORDING = re.compile(
    r"""(?i)["“:]|\b(?:words?|phrases?|clich[eé]s?|terms?|expressions?|such as|us(?:e|ing)|say(?:ing)?"""
    r"|(?:overus|writ|describ|includ)(?:e|ed|ing)|(?:read|hear|mention|repeat)(?:ing)?"
    r"|prose|repl(?:y|ies)|responses?)\b"
)
_NAMES_A_THING = re.compile(r"(?i)\b(?:the|my|your|his|her|our|their) ")


def without_prohibitions(text: str, *, of_wording: bool = False) -> str:
    """Returns the text without its prohibitions, or with `of_wording` only without those that ban words.

    `Never write "cloak"` is one of those, and `Never touch my cloak` is not.
    """

    def kept(found: re.Match[str]) -> str:
        if speech := found["speech"]:  # A prohibition in it ends with it.
            return speech[0] + _FORBIDS.sub(kept, speech[1:-1]) + speech[-1]
        return found[0] if found["asks"] or (of_wording and _is_about_a_thing(found[0])) else "."

    return _FORBIDS.sub(kept, text)


def _is_about_a_thing(prohibition: str) -> bool:
    return bool(_NAMES_A_THING.search(prohibition)) and not _ABOUT_WORDING.search(prohibition)
