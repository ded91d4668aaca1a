"""Tells the text that is meant to stay the same in every reply: trackers, quotations and a game's figures."""

from collections.abc import Callable

import regex

LONGEST_LINE = 2000
# A heading, a quotation, a table, a list, a line in brackets or in a block of HTML, or one after an emoji.
_SET_LINE = regex.compile(
    r"[ \t]*\* |[ \t*_]*(?:[#>|\[【{\p{Extended_Pictographic}]|[-•+] |\d+[.)] "
    r"|<(?:div|li|t[dr]|summary|b)\b)|.* \| "
)
_LABEL = regex.compile(
    r"""[^\p{L}\n"“「]{0,12}(?P<label>(?:[\p{L}\p{N}'’&]{1,20}+[ /]?){1,5})[*_]*[:：=][*_ ]*+(?!["“「])"""
)
_QUOTATION = regex.compile(
    r"""(?<![\p{L}\p{N}])(?<=["“].*)['‘][^\n"“”]{9,300}?['’](?!\p{L})|『[^』\n]{1,300}』"""
    r"""|(?:\b(?:sign|note|letter|inscription|plaque|screen|page|scroll) (?:says|said)|\breads?)"""
    r"""[,:]? ["“][^"”]+"""
)
_ROLLED = (
    "initiative|damage|perception|stealth|insight|investigation|persuasion|deception|intimidation|athletics"
    "|acrobatics|arcana|survival|sanity|strength|dexterity|constitution|intelligence|wisdom|charisma"
)
# Dice, a call for a roll, or a number that is no part of a name or a smiley.
_ROLL = (
    r"\b(?:saving throw|attack roll|an? \p{Lu}\p{Ll}{2,20} (?:check|save|roll)"
    rf"|[Rr]oll for (?:{_ROLLED}|\p{{Lu}}\w+))\b"
)
_FIGURE = rf"(?:{_ROLL}|\b\d{{0,3}}d\d{{1,3}}\b|(?<![:<\w]|\p{{Lu}}\w{{0,20}} )\d{{1,9}}\b)"
_NEAR = r"""[^.!?…。！？\n"“”*<>]{0,40}"""
_FIGURE_BEFORE, _FIGURE_AFTER = regex.compile(f"(?r){_FIGURE}{_NEAR}"), regex.compile(_NEAR + _FIGURE)
_BLOCK = regex.compile(r"(?r)<(/?)(?:details|table)\b")


def is_set_text(text: str, start: int, end: int, is_speaker: Callable[[str], bool]) -> bool:
    """Tells whether the words touch a tracker, a quotation or a figure. A speaker's name is no label."""
    least = max(0, start - LONGEST_LINE)
    first = max(least, text.rfind("\n", least, start) + 1)
    line, block = text[first : end + LONGEST_LINE].partition("\n")[0], _BLOCK.search(text, least, start)
    label = _LABEL.match(line)
    if (
        (block and not block[1])
        or _SET_LINE.match(line)
        or _FIGURE_BEFORE.match(text, first, end)  # `You take 7 points of slashing damage.`
        or _FIGURE_AFTER.match(text, start)
        or (label and not is_speaker(label["label"].strip()))
    ):
        return True
    return any(
        each.start() < end - first and start - first < each.end() for each in _QUOTATION.finditer(line)
    )


def without_trackers(text: str) -> str:
    """Leaves out the lines that have columns, and the label that begins any other."""
    lines = (line for line in text.splitlines() if " | " not in line)
    return "\n".join(line[label.end() :] if (label := _LABEL.match(line)) else line for line in lines)
