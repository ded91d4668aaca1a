"""Holds what a reader finds in a file before it becomes entries, and the helpers that readers share."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from bot.bias.entries import Match, Origin
from bot.bias.terms import id_list
from bot.errors import UserError
from bot.providers.sampling import Sampling

# What the numbers of a list are.
Numbers = Literal["bias", "multipliers", "counts"]

MAX_FILE_BYTES = 8 << 20
MAX_ROWS = 100_000
_AS_WRITTEN = str.maketrans("−–,", "--.")
_ALLOWING = re.compile(
    r"(?i)\W*(?:allow(?:ed|list)|white ?list|exceptions|prefer(?:red)?\b|use instead|use these|alternatives"
    r"|words to (?:use|keep|prefer)|(?:good|fine|ok|okay|keep|use|do)(?: words| phrases)?\W*\Z)"
)

FOREIGN_IDS = "it is token ids of another vocabulary"  # A reason to skip a row.
ZERO_BIAS = "its bias is 0, which does nothing"


class Row(Struct, gc=False):
    place: str  # Such as "row 3" or "line 3".
    term: Any  # Text, or a tuple of token ids. Anything else is a bad row.
    value: Any = None
    match: Match | None = None
    skip: str = ""  # Why a reader left it out.
    origin: Origin | None = None
    replacement: str | None = None
    offer: str | None = None  # A replacement that the file only suggests.
    forms: tuple[str, ...] = ()
    form_replacements: tuple[str | None, ...] = ()
    case: bool = False
    limit: Any = None
    is_bias: bool = False  # Its value is named a bias, whatever the file's other numbers are.
    label: str = ""  # What people know the row by, where that is not its term.
    had_remark: bool = False
    is_ngram: bool = False  # Small words may stand between its words.


@dataclass
class Found:
    kind: str
    rows: list[Row]
    numbers: Numbers | None = "bias"  # None: they have to be told from their looks.
    notes: list[str] = field(default_factory=list)
    if_empty: str = "It has no rows. Fill the list in the tool that made it, and export it again."
    other_lists: Sequence[str] = ()
    sampling: Sampling = field(default_factory=dict)
    by_token: bool = False  # A SillyTavern chat list that was written token by token.
    is_antislop: bool = False
    keeps_zero: bool = False  # Every row with the bias 0 is an exception.
    doubt: str = ""
    may_be_ngrams: bool = False  # No known tool wrote it, and its phrases are not marked as literal.
    says_ngrams: bool = False  # Its shape or its headings are those of an n-gram list.
    has_exceptions: bool = False  # People write this kind for us, so a text with the bias 0 is an exception.
    is_own: bool = False  # Whether the file is in Hushword's own format.


TERM_NAMES = ("term", "text", "word", "phrase", "string", "token", "banned word", "banned phrase", "ngram")
# What a column or key of that name holds. None: that has to be told from the numbers.
NUMBER_NAMES: dict[str, Numbers | None] = {
    **dict.fromkeys(("bias", "logit bias", "bias value"), "bias"),
    **dict.fromkeys(("count", "frequency", "occurrence"), "counts"),
    **dict.fromkeys(("multiplier", "probability", "adjustment"), "multipliers"),
    **dict.fromkeys(("value", "weight", "score", "strength")),
}


def field_name(written: str) -> str:
    """Normalises the name of a column or key: `Banned_Words` becomes `banned word`."""
    name = re.sub(r"[\s_-]+", " ", written.strip().lower())
    return name if name.endswith("bias") else name.removesuffix("s").replace("biase", "bias")


def holds_no_bans(heading: str) -> bool:
    """Tells whether a heading, such as "Allowed words", stands over terms that are not to be banned."""
    return _ALLOWING.match(heading) is not None


def quoted_for_chat(text: str, length: int = 40) -> str:
    """Returns a user's text on one line, clipped, in backticks that it cannot close."""
    words = " ".join(text[: 10 * length].replace("`", "'").split())
    if not words.isprintable():
        words = "".join(character for character in words if character.isprintable()).strip()
    return f"`{words[: length - 1]}…`" if len(words) > length else f"`{words}`" if words else ""


def term_of(written: Any) -> Any:
    """Turns `[1, 2]`, which means token ids in every format, into a tuple. Any other term stays."""
    ids = id_list(written) if isinstance(written, str) and "[" in written else None
    return written if ids is None else tuple(ids)


def number(written: Any) -> float | None:
    """Parses a number as people write one: in a string, with a Unicode minus or a decimal comma."""
    if isinstance(written, str):
        written = unicodedata.normalize("NFKC", written[:50]).strip().translate(_AS_WRITTEN)
        if written.endswith((")", "-")):  # A spreadsheet's (100) or 100-.
            written = "-" + written.removeprefix("(")[:-1]
    try:
        return None if isinstance(written, bool) else float(written)
    except (TypeError, ValueError, OverflowError):
        return None


def at(document: Any, *path: str) -> Any:
    for name in path:
        document = document.get(name) if isinstance(document, dict) else None
    return document


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(
            f"That file has {size / 2**20:.1f} MiB, and the limit is {MAX_FILE_BYTES >> 20} MiB. "
            "Export only the list, or split it."
        )


def check_count(count: int, limit: int = MAX_ROWS) -> None:
    if count > limit:
        raise UserError(f"That file has too many rows. A file may have {MAX_ROWS:,}; split it.")
