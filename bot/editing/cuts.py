"""Cuts a cliché's words or its phrase, or puts plain words in their place. In doubt it makes no edit."""

import re
from itertools import pairwise

from bot.editing.draft import Edit
from bot.patterns.replacements import in_case_of
from bot.text import grammar
from bot.text.grammar import words_of

_LOOK = 300  # Characters of a sentence, on each side of a hit.
_NEAR = 40  # Characters within which a word must not come twice.
_SHORT_WORD = 6  # Letters. Such an adjective takes `-er`, and not `more`.
_WORD_BEFORE = re.compile(r"([^\W_][\w'’-]*)(,?) [*_]*\Z")
_WORD_AFTER = re.compile(r"[*_]*(,?) ([^\W_][\w'’-]*)")
_STARTS = re.compile(r"""(?:\A|["“(])[*_]*(?:(?:And|But|Yet),? )?\Z""")
_ENDS = re.compile(r"""[*_]*(?:[.!?;…]|,["”]|\s*\Z)""")
_LINKING = re.compile(
    r"(?:is|was|are|were|be|been|being|\w+['’](?:s|re|m)|feel(?:s|ing)?|felt|seem\w*|look\w*|sound\w*"
    r"|taste\w*|smell\w*|becom\w+|became|act\w*|more|less|much|just|not|almost|something|nothing|treat\w*|w[eo]a?r\w*|fits?)"
)
_DEGREE = re.compile(
    r"(?:very|so|too|more|most|less|least|almost|nearly|quite|rather|not|as|how|and|or|but|yet|once|still"
    r"|\w{3,}ly)"
)
_ADVERB = re.compile(r"(?<!world)(?<!ghost)(?<!stee)ly *\Z")
_NO_NOUN = grammar.AUXILIARIES | grammar.SUBJECTS | {"then", "now", "again", "enough", "too", "here", "there"}
_IS_A = re.compile(
    r"(?i)(?<!\bthere)(?: (?:is|was|am|are|were|be|been|becomes?|became)|['’](?:s|re|m)) an? [*_]*\Z"
)
_EMPTY_NOUNS = ("thing", "one", "way")
_PHRASE_START = re.compile(r"(?:, |\s?[—–]\s?)(?=[^,;:—–]*\Z)")
_PHRASE_END = re.compile(
    r"""[,;:—–.!?…"“”()\n]|[*_]+(?!\w)| (?=(?:as|while|when|before|until) (?!if|though|an? ))|\Z"""
)
_BODY = grammar.word_set(
    """eyes gaze voice tone heart breath pulse hands fingers knuckles lips jaw brow brows cheeks face
    expression mind tears stomach blood"""
)
_GOES_ON = re.compile(r""", (?:(?:her|his|my|your|their|its|and|but|then)\b|["“])""")
_SUBJECT = re.compile(r"(?:I|[Ss]?[Hh]e|[Ww]e|[Tt]hey|[Yy]ou|[A-Z][a-z]+) [a-z]")
_NOUNS_THAT_GO = frozenset({"breath", "chest", "ribs", "spine"})
_MANNER = ("like ", "with ", "through ")
_MOST_OWN_WORDS = 3  # Of content, beside a phrase's hit. With more it is likely to say something of its own.
_GOES_FURTHER = re.compile(rf" (?:and|or) (?:{'|'.join(sorted(grammar.PREPOSITIONS))})\b| by\b")
_SECOND_ADVERB = re.compile(r",? (?:enough\b|(?:and|but|or|yet) (?:\w+ )?\w+ly\b)")
_NEEDS_ITS_ARTICLE = grammar.word_set("such even quite give gives gave given giving")
_PAIR_AND_ITS_VERB = re.compile(r" and (?:\w+ ){1,2}(?:is|was|has|[a-z]+[^\Wsu]s)\b")
_UNCOUNTED = grammar.word_set(
    "beauty confidence desperation determination dignity light resolve silence strength"
)
_ARTICLE_OF_A_MANNER = re.compile(r"(?i)\b(?:with|in) (an? )\Z")
_HAS_SECOND_VERB = re.compile(r"[^.;!?—]*\b(?:and|or)\b")
_PERFECT = re.compile(
    r"(?:\bha(?:d|s|ve|ving)(?:n['’]t)?|['’](?:d|ve))(?: \w+ly| not| never| al\w+| just)? \Z"
)
_DENIED = re.compile(r"(?:\b(?:not?|never|without|hardly)|n['’]t) (?:\w+ ){0,2}\Z")


class HitInSentence:
    """A hit with the text of its sentence on both sides."""

    def __init__(self, text: str, start: int, end: int, sentence: tuple[int, int]) -> None:
        self.start, self.end, self.said = start, end, text[start:end]
        self.before = text[max(sentence[0], start - _LOOK) : start]
        self.after = text[end : min(sentence[1], end + _LOOK)]
        last, following = _WORD_BEFORE.search(self.before), _WORD_AFTER.match(self.after)
        self.previous, self.has_comma_before = (last[1].lower(), bool(last[2])) if last else ("", False)
        self.next, self.has_comma_after = (
            (following[2].lower(), bool(following[1])) if following else ("", False)
        )


def cut_words(hit: HitInSentence) -> Edit | None:
    """Cuts an adjective, an adverb, or a phrase such as `like a shroud`."""
    if " " not in hit.said or hit.said.lower().startswith("long "):
        return _without_modifier(hit, hit.end)
    if _STARTS.search(hit.before):
        is_opening = hit.has_comma_after or hit.next in grammar.SUBJECTS
        return Edit(hit.start, hit.end, "") if is_opening and grammar.has_main_clause(hit.after) else None
    is_last = _ENDS.match(hit.after) or hit.has_comma_after or hit.next in ("as", "while", "when")
    is_needed = _LINKING.fullmatch(hit.previous) or (
        grammar.is_function_word(hit.previous)
        and hit.previous not in ("her", "over", "around", "down", "up", "out", "off", "through")
    )
    if not (hit.has_comma_before or hit.said.lower().startswith(_MANNER)):
        return None  # The verb may need it: `I want to live in this moment.`
    if not (hit.previous and is_last) or is_needed or not grammar.has_main_clause(hit.before):
        return None
    return Edit(hit.start - 2 * hit.has_comma_before, hit.end, "")


def _without_modifier(hit: HitInSentence, end: int) -> Edit | None:
    """Cuts the hit up to `end`, if that is a modifier of the word after it."""
    is_whole, is_adverb = end == hit.end, bool(_ADVERB.search(hit.said[: end - hit.start]))
    if is_whole and (hit.next in ("", *_NO_NOUN, *_EMPTY_NOUNS) or grammar.is_function_word(hit.next)):
        return None
    if _DEGREE.fullmatch(hit.previous) and not (is_adverb and hit.previous in grammar.CONJUNCTIONS):
        return None
    opens_a_noun = hit.previous in grammar.DETERMINERS | grammar.PREPOSITIONS or hit.previous.endswith(
        ("'s", "’s")
    )
    if hit.before.endswith("-") or (is_adverb and _DENIED.search(hit.before)):  # `wasn't entirely still`
        return None
    if is_whole and hit.has_comma_after:  # `an unwavering, fierce gaze`
        return Edit(hit.start, end + 1, "") if opens_a_noun and not is_adverb else None
    if hit.has_comma_before and not is_adverb:
        return Edit(hit.start - 2, end, " " * (not is_whole)) if _follows_an_adjective(hit) else None
    is_needed = is_whole and not is_adverb and ((hit.previous and not opens_a_noun) or _carries_its_noun(hit))
    return None if is_needed else Edit(hit.start, end, "")


def _follows_an_adjective(hit: HitInSentence) -> bool:
    """Tells `a small, knowing smile` from a list, and from `In the dark, labyrinthine tunnels ran.`"""
    earlier = words_of(hit.before.rpartition(",")[0].rpartition(",")[2])[:-1]
    opens_a_noun = bool(earlier) and earlier[-1] in grammar.DETERMINERS | grammar.PREPOSITIONS
    return opens_a_noun and grammar.is_adjective(hit.previous, after=earlier[-1])


def _carries_its_noun(hit: HitInSentence) -> bool:
    """Tells whether the words around an adjective would be wrong or say nothing without it."""
    after = hit.after.lstrip("*_ ")
    is_apposition = re.search(r", an? \Z", hit.before) and re.match(r"\w+[,.]", after)
    return bool(
        (hit.previous in ("a", "an", "the") and after[:1].isupper())  # `the unwavering Dr. Lee`
        or (hit.previous == "the" and not _has_verb(hit.before, after))  # `Only the … survive.`
        or _IS_A.search(hit.before)  # `Time was an unyielding master.`
        or is_apposition  # `Time, an unyielding force, …`
        or re.match(r"\w+ or an? ", after)  # `a bittersweet ending or a happy one`
    )


def _has_verb(before: str, after: str) -> bool:
    """Tells whether a sentence is whole without the adjective between these parts."""
    return grammar.has_main_clause(before + after) or any(map(grammar.may_be_present, words_of(after)[1:2]))


def plain_words(hit: HitInSentence, words: str) -> Edit | None:
    """Puts the pack's words in the hit's place."""
    said, lower = hit.said, hit.said.lower()
    if hit.after[:1] == "-" or hit.before[-1:] == "-" or _leans_on_its_words(hit, words):
        return None
    if not lower.endswith(f" {words.lower()}"):
        is_noun_gone = lower.rpartition(" ")[2] in _NOUNS_THAT_GO and hit.after[:1] == " "
        if is_noun_gone and (
            hit.next in grammar.SUBJECTS | grammar.RELATIVES | {"of"} or grammar.is_auxiliary(hit.next)
        ):
            return None  # `let out a breath that she had held`
        if words.endswith(" hard") and hit.next in ("with", "so", "enough", "like"):
            return None
        if " " not in words and words.lower() in words_of(f"{hit.before[-_NEAR:]} {hit.after[:_NEAR]}"):
            return None  # `steady and steady`
        has_new_subject = words.partition(" ")[0].lower() in grammar.SUBJECTS
        if has_new_subject and not (
            (_STARTS.search(hit.before) or hit.has_comma_before) and _ENDS.match(hit.after)
        ):
            return None
        return Edit(hit.start, hit.end, in_case_of(said, words.replace("'", "’") if "’" in said else words))
    end = hit.end - len(words)
    if not lower.startswith(("a ", "an ", "the ")):
        article = _ARTICLE_OF_A_MANNER.search(hit.before) if words in _UNCOUNTED else None
        if article and (_ENDS.match(hit.after) or hit.has_comma_after):  # `with a fierce determination`
            may_be_a_person = words == "beauty"  # `in love with an ethereal beauty`
            return None if may_be_a_person else Edit(hit.start - len(article[1]), end, "")
        return _without_modifier(hit, end)
    # `a wave of dread` becomes `dread`, which cannot follow `was` or `not`.
    is_needed = _LINKING.fullmatch(hit.previous) and not hit.previous.startswith(("feel", "felt"))
    acts = grammar.is_past(hit.next) or grammar.may_be_present(hit.next) or hit.next.endswith("ing")
    is_apposition = hit.has_comma_before and not acts  # `his face, a mix of sadness and fear, …`
    if is_needed or is_apposition or hit.previous in _NEEDS_ITS_ARTICLE:
        return None
    return Edit(hit.start, end, "")


def _leans_on_its_words(hit: HitInSentence, words: str) -> bool:
    """Tells whether the rest of the sentence fits only the words that the model chose."""
    said = hit.said.lower()
    has_object = hit.previous and not (
        hit.has_comma_before or grammar.is_function_word(hit.previous) or grammar.is_past(hit.previous)
    )
    return bool(
        _GOES_FURTHER.match(hit.after)  # `down her spine and into her toes`, `dimly lit by`
        or (words.partition(" ")[0] == hit.previous and not hit.has_comma_before)  # `I still still felt`
        or (_ADVERB.search(said) and _SECOND_ADVERB.match(hit.after))  # `mumbled softly but clearly`
        or (said.startswith("a ") and _PAIR_AND_ITS_VERB.match(hit.after))  # `A mix of awe and fear was`
        or (said.endswith(" the feeling") and hit.next == "of")
        or (" help but " in said and _HAS_SECOND_VERB.match(hit.after))
        or (said.startswith("a ") and _DENIED.search(hit.before))  # `isn't a glimmer of hope`
        or (" " not in said and hit.previous in ("more", "most") and len(words) <= _SHORT_WORD)  # `more firm`
        or (words.partition(" ")[0] in ("came", "ran", "fell") and _PERFECT.search(hit.before))  # `had came`
        or (said.startswith("for the first time") and has_object)  # `saw her brother for once`
    )


def cut_phrase(hit: HitInSentence, *, only_absolute: bool = False) -> Edit | None:
    """Cuts the phrase that holds the hit, such as `, her voice low` or `, casting long shadows`."""
    opening, ending = _PHRASE_START.search(hit.before), _PHRASE_END.search(hit.after)
    assert ending is not None
    lead = hit.before[opening.end() :] if opening else hit.before.lstrip('*_"“')
    phrase, rest = lead + hit.said + hit.after[: ending.start()], hit.after[ending.start() :]
    words, end = words_of(phrase), hit.end + ending.start()
    kind = _kind(words, len(words_of(lead))) if words else None
    if (
        kind is None
        or (only_absolute and kind != "absolute")
        or (kind == "noun" and hit.said.partition(" ")[0] in _BODY)  # `a child's voice trembling`
        or (opening and not lead and _follows_an_adjective(hit))  # `a wild, heart pounding ride`
        or _says_more(words_of(lead), words_of(hit.after[: ending.start()]), kind, is_strict=only_absolute)
        or re.search(r"""\d|.\b[A-Z][a-z]|["“”<>`]""", phrase)
        or (hit.said.endswith((" and", " but")) and len(words_of(hit.after[: ending.start()])) > 1)
    ):
        return None
    is_finite = any(map(grammar.is_past, words[:3])) or any(map(grammar.may_be_present, words[2:3]))
    if opening is None:  # `Heart hammering, she ran.`
        has_subject = rest.startswith(", ") and _SUBJECT.match(rest, 2) and grammar.has_main_clause(rest)
        is_apart = kind != "noun" and has_subject and not is_finite
        return Edit(hit.start - len(lead), end + 2, "") if is_apart else None
    if is_finite and kind == "absolute" and opening[0] != ", ":  # A dash may start a whole clause.
        return None
    head, start = hit.before[: opening.start()], hit.start - len(hit.before) + opening.start()
    if not grammar.has_main_clause(re.split("""["“”]""", head)[-1]):
        return None
    if any(grammar.is_auxiliary(words[-1]) for part in head.split(",") if (words := words_of(part))):
        return None  # The phrase may be what the verb waits for: `It was, in a way, a testament to luck.`
    if kind == "noun" and (
        rest[:1] == " " or re.search(r"(?:, (?:an?|the) [^,]*|\b(?:it|them|this|thing))\Z", head)
    ):  # It is one of a list, or says what `it` is.
        return None
    if _ENDS.match(rest) or rest[:1] in " *_" or (kind == "absolute" and _GOES_ON.match(rest)):
        return Edit(start, end, "")
    return None


def _says_more(before: list[str], after: list[str], kind: str, *, is_strict: bool) -> bool:
    """Tells whether the words around a phrase's hit may hold some of the story, such as `the stolen key`."""
    own = [word for word in before + after if not (grammar.is_function_word(word) or word in _BODY)]
    has_clause = any(
        word in grammar.RELATIVES | grammar.SUBJECTS or grammar.is_auxiliary(word) for word in after
    )
    acts = kind == "noun" and any(word.endswith("ing") for word in after[1:])
    names_a_thing = kind == "absolute" and "the" in after and len(own) > 1
    return len(own) > _MOST_OWN_WORDS * (not is_strict) or has_clause or acts or names_a_thing


def _kind(words: list[str], before_hit: int) -> str | None:
    """Tells which kind of phrase the words are, if it is one that a sentence does not need."""
    own = next(
        (at for at, word in enumerate(words) if word in grammar.RELATIVES | grammar.SUBJECTS), len(words)
    )
    joins = {second for first, second in pairwise(words) if first in grammar.CONJUNCTIONS}
    if (
        any(map(grammar.is_auxiliary, words[:own]))
        or any(map(grammar.is_function_word, joins))
        or joins & grammar.SUBJECTS
    ):
        return None
    if words[0].endswith("ing") and not words[0].endswith("thing"):
        return "participle" if before_hit == 0 else None
    if words[0] in _BODY or (words[0] in grammar.POSSESSIVES and not _BODY.isdisjoint(words[1:3])):
        return "absolute" if before_hit <= 3 else None
    return (
        "noun"
        if words[0] in ("a", "an") and before_hit <= 2 and not any(map(grammar.is_past, words[3:own]))
        else None
    )
