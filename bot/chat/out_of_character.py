"""Takes what is said out of character out of a message. In doubt it takes too much rather than too little."""

import regex

_WORDS = r"[oｏ]\.?[oｏ]\.?[cｃ]\.?|out[ -]of[ -]character(?=[ ]?[-–—:：)\]])"
_LABEL = rf"(?<![\p{{Latin}}\d])(?:{_WORDS})(?![\p{{Latin}}\d])"
_MARKS = r"[*_~|`]{0,6}"
_OPENER, _CLOSER = r"[(（\[［{【<]", r"[)）\]］}】>]"
_START = regex.compile(
    rf"""(?ix)
      (?P<tag> {_OPENER}{{1,3}} [ ]?{_MARKS}{_LABEL}{_MARKS} [:：]? [ ]? {_CLOSER}{{1,3}} )  # `[OOC] …`
    | (?P<double> [(（]{{2}} | \[\[(?![\dd+\- ]*\]\]) )  # `((…))`, but no roll of dice
    | (?P<bracket> [(（\[［{{【] (?: [^()（）\[\]{{}}\n]{{0,200}}? {_LABEL} | [ ]?// ) )  # `(OOC: …)`
    | (?P<label> {_MARKS}[/!<]?{_LABEL} )  # `OOC: …`
    | (?P<slashes> {_MARKS} (?<![\w:/]|://\S{{0,300}}) (?://|／／) (?!/) )
    """
)
_NO_WORD = r"[^\p{L}\p{N}\n]{0,8}"
_LABELLED_START = regex.compile(
    rf"""(?imx)
      (?: ```(?s:.*?)``` | `[^`\n]+` ) (*SKIP)(*FAIL)  # Code is never an aside.
    | (?P<tag> (?<=^{_NO_WORD}) [(（\[［【]{{1,3}} {_LABEL} [:：]? {_CLOSER}{{1,3}} )
    | (?P<bracket> (?<![\p{{Latin}}\d]) [(（\[［【]{{1,3}} [ ]?{_MARKS}{_LABEL}{_MARKS}
                   (?: [:：] | [ ][-–—\p{{L}}] ) )
    | (?P<label> (?=[*_~|oｏ]) (?<=(?:^|[.!?*"”][ ]|@\S{{1,40}}[ ]){_NO_WORD})
                 [*_~|]{{0,6}}{_LABEL}(?={_MARKS}[:：]) )
    """
)
_MAY_HAVE_ONE = regex.compile(
    r"(?i)[(（\[［{【/／]|[oｏ]\.?[oｏ]\.?[cｃ]|of[ -]character"
)  # Far quicker to search.
_CLOSING_TAG = regex.compile(r"(?i)[(\[{<]{1,2}/ ?ooc[)\]}>]{1,2}")
_BACK = rf"(?<![^\s*_])(?:[(\[]b?ic[)\]]:?|{_MARKS}b?ic{_MARKS}:){_MARKS}[ \t]*"
_END_OF_LINE = regex.compile(rf"(?i){_BACK}|(?=\n)|\Z")
_END_OF_TALK = regex.compile(rf"""(?i){_BACK}|(?=\n[*_"“「])|\Z""")  # An action or speech is in character.
_NOTHING_BEFORE = regex.compile(r"(?:@\S+|[^\p{L}\p{N}])*+")
_ENDS_A_SENTENCE = regex.compile(r"""(?r)[.!?…。！？*"”」]\s*""")
_DOUBLE = regex.compile(r"[(（]{2,}|[)）]{2,}")
_EYES = regex.compile(r"(?r)[:;=]['’^-]?|\^_?\^")
_LIST_MARK = regex.compile(r"(?r)\s\w")
_PAIRS = {"(（": ")）", "[［": "]］", "{": "}", "【": "】"}
_WRAPPING = "*_~|`"
_NOTHING_SAID = regex.compile(r"[\s*_~|`>#.-]*")


def in_character(text: str) -> str:
    """Returns a scene's line without its asides."""
    return _without(_START, text)


def without_labelled_asides(text: str) -> str:
    """Takes out only what is labelled, as in `(OOC: …)`. Outside a scene, `((` and `//` may be code."""
    return _without(_LABELLED_START, text)


def _without(starts: regex.Pattern[str], text: str) -> str:
    if not _MAY_HAVE_ONE.search(text):
        return text.strip()
    kept, position, searched = list[str](), 0, 0
    while found := starts.search(text, searched):
        if (place := _aside(text, found, position)) is None:
            searched = found.end()
            continue
        start, end = place
        while start > position and text[start - 1] in _WRAPPING and text[end : end + 1] == text[start - 1]:
            start, end = start - 1, end + 1
        kept.append(text[position:start])
        position = searched = max(found.end(), end + (kept[-1][-1:] == text[end : end + 1] == " "))
    left = "".join(kept) + text[position:]
    return "" if kept and _NOTHING_SAID.fullmatch(left) else left.strip()


def _aside(text: str, found: regex.Match[str], least: int) -> tuple[int, int] | None:
    """Returns the place of the aside that has been found, or None if its brackets are a sad face."""
    start, kind = found.start(), found.lastgroup
    if kind == "double" and _is_sad_face(text, start):
        return None
    if kind in ("double", "bracket"):
        return start, _end_of_brackets(text, start)
    if kind == "tag" and (closer := _CLOSING_TAG.search(text, found.end())):
        return start, closer.end()
    line = max(least, text.rfind("\n", least, start) + 1)
    is_first = _NOTHING_BEFORE.fullmatch(text, line, start) is not None
    end = (_END_OF_TALK if is_first and kind != "slashes" else _END_OF_LINE).search(text, found.end())
    # In `my number is 5 (ooc) lol`, the label is about the words before it too.
    is_own_sentence = (
        kind == "slashes" or ":" in text[start : found.end() + 3] or _ENDS_A_SENTENCE.match(text, line, start)
    )
    has_rest = end and any(map(str.isalnum, text[found.end() : end.end()]))
    return start if is_own_sentence and has_rest and not is_first else line, end.end() if end else len(text)


def _is_sad_face(text: str, start: int) -> bool:
    """Tells `:((` and `so sorry((` from an aside's brackets, by whether anything closes them."""
    if text[start] == "[" or not (_has_eyes(text, start) or text[start - 1 : start].isalnum()):
        return False
    runs = _DOUBLE.finditer(text, start)
    after = next(runs).end()
    following = next(runs, None)
    is_closed = following and following[0][0] in ")）" and not _has_eyes(text, following.start())
    return not is_closed and (_has_eyes(text, start) or not text[after : after + 1].isalnum())


def _end_of_brackets(text: str, start: int) -> int:
    openers, closers = next(pair for pair in _PAIRS.items() if text[start] in pair[0])
    depth, end, last_pair = 0, None, None
    for found in regex.finditer(f"[{regex.escape(openers)}]+|[{regex.escape(closers)}]+", text, pos=start):
        run, is_face = len(found[0]), found.start() > start and _has_eyes(text, found.start())
        if found[0][0] in openers:
            if end and _START.match(text, found.start()):
                break
            depth += 0 if is_face else run
            continue
        depth, last_pair = depth - run + is_face, found.end() if run > 1 else last_pair
        if depth < 0 or (depth == 0 and end is None):
            end, depth = found.end(), 0
            if run > 1 or not _LIST_MARK.match(text, start, found.start()):  # After `1)` it may go on.
                break
    return end or last_pair or len(text)


def _has_eyes(text: str, bracket: int) -> bool:
    """Tells whether the bracket is the mouth of a face, as in `:(` or `;-)`."""
    return _EYES.match(text, max(0, bracket - 3), bracket) is not None
