"""Tells a few things about English grammar from word lists alone. Its callers give up where it is unsure."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SUBJECTS = word_set("i he she we they you it")
POSSESSIVES = word_set("her his my your their its our")
DETERMINERS = POSSESSIVES | word_set("a an the this that these those some any each every no another")
PREPOSITIONS = word_set(
    """about above across after against along amid among around at before behind below beneath beside
    between beyond by despite down during except for from in inside into like near of off on onto out
    outside over past through throughout to toward towards under unlike up upon with within without"""
)
CONJUNCTIONS = word_set("and but or nor yet so")
SUBORDINATORS = word_set(
    "after although as because before if once since though unless until when whenever whether while"
)
RELATIVES = word_set("that which who whom whose where")
AUXILIARIES = word_set(
    "am is are was were has have had do does did will would shall should can could may might must cannot"
)
COMMANDS = word_set(
    """ask be call check come do don't feel get give go keep leave let listen look make please put remember
    run say see stay stop take talk tell thank thanks think trust try use wait watch imagine"""
)
_IRREGULAR_PASTS = word_set(
    """ate became began bent bit blew bore broke brought built burst came caught chose clung crept cut
    drank drew drove dug fed fell felt fled flew forgot fought found froze gave got grew heard held hid
    hit hung kept knelt knew laid lay leapt led left let lit lost made meant met paid put ran rang read
    rode rose said sang sank sat saw sent set shone shook shot shut slept slid sought spat spent split
    spoke sprang spread spun stole stood struck stuck swam swept swore swung taught thought threw told
    took tore understood went wept woke won wore wrote"""
)
_ADJECTIVES = word_set(
    """ancient big bitter bleak brief bright brilliant brutal chaotic clean complex constant cruel delicate
    dense desperate dim distant dry dull eerie empty faint familiar fierce final fine fragile frantic fresh
    gentle golden grand great grim hard harsh heavy hot huge icy immense large little long loud massive
    narrow new odd pale perfect profound pure quick rare raw rigid rough sad sharp short shy silent simple
    single sleek slender slight slow sly small smooth soft solemn solid stark steady stern strange sudden
    subtle sweet tall terrible thick thin tight tiny vast vibrant violent warm weary wide wry"""
)
_NOUNS_AFTER_THE = word_set(
    """black blue calm clear cold cool damp dark deep firm flat gray green grey high hollow low old plain
    quiet red rich strong weak wet white wild young"""
)
_ENDS_AS_AN_ADJECTIVE = re.compile(r"..(?:ous|less|[^e]ed|ible|(?<!hand)(?<!mouth)(?<!spoon)ful)\Z")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_CONTRACTED = re.compile(r"n't\Z|'(?:m|re|ve|ll|d)\Z|\A(?:it|he|she|that|there|here|what|who|let)'s\Z")
_PAST = re.compile(r"\A[a-z]{2,}(?<!e)ed\Z|\A(?:agreed|freed)\Z")
_MAY_BE_PRESENT = re.compile(r"[a-z]{2}[^su']s\Z")


def words_of(text: str) -> list[str]:
    """Returns the words in lower case, with straight apostrophes."""
    return _WORD.findall(text.lower().replace("’", "'"))


def is_auxiliary(word: str) -> bool:
    """Tells whether the word is, or ends in, a verb such as `was` or `would`, which is always finite."""
    return word in AUXILIARIES or _CONTRACTED.search(word) is not None


def is_past(word: str) -> bool:
    """Tells whether the word may be a past tense. It may be a participle too."""
    return word in _IRREGULAR_PASTS or _PAST.search(word) is not None


def is_adjective(word: str, *, after: str) -> bool:
    """Tells an adjective or a participle. The word before it counts, since `the dark` may be a noun."""
    if word in _NOUNS_AFTER_THE:
        return after != "the"
    return word in _ADJECTIVES or _ENDS_AS_AN_ADJECTIVE.search(word) is not None


def may_be_present(word: str) -> bool:
    """Tells whether the word may be a verb such as `opens`. It may be a plural too."""
    return _MAY_BE_PRESENT.search(word) is not None and word not in PREPOSITIONS | DETERMINERS


def is_function_word(word: str) -> bool:
    return any(word in each for each in (DETERMINERS, PREPOSITIONS, CONJUNCTIONS, SUBORDINATORS, RELATIVES))


def has_main_clause(text: str) -> bool:
    """Tells whether some part between commas begins with a subject and has its verb."""
    return any(map(_is_main_clause, re.split(r"""[,;:—–"“”]""", text)))


def _is_main_clause(part: str) -> bool:
    words = words_of(part)
    while words and words[0] in CONJUNCTIONS | {"then", "now"}:
        del words[0]
    if not words or words[0] in (SUBORDINATORS | PREPOSITIONS | RELATIVES) - {"that"}:
        return False
    if (words[0] in SUBJECTS and len(words) > 1) or _CONTRACTED.search(words[0]):
        return True
    if words[0].endswith("ing") and not words[0].endswith("thing"):
        return False
    is_name = words[0] not in DETERMINERS and part.strip(" *_")[:1].isupper()
    for number, word in enumerate(words[1:], 1):
        if word in RELATIVES | SUBORDINATORS | SUBJECTS:
            return False
        if is_auxiliary(word) or (is_past(word) and words[number - 1] not in DETERMINERS | PREPOSITIONS):
            return True
        if is_name and number == 1 and may_be_present(word):
            return True
    return False
