"""Replaces macros such as `{{char}}` in one pass: what a macro gives is never read again."""

import random
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from bot.cards import macro_syntax
from bot.cards.documents import quoted
from bot.cards.macro_syntax import MAX_MACROS, Macro

MAX_GROWTH = 50_000  # Characters that macros may add to one text.
MAX_DRAWS = 200  # Choices, conditions and dice in one text.

_TRIM = "\0"  # Stands for `{{trim}}` until the text is whole. No stored text holds a NUL.
_DICE = re.compile(r"(?ai):*+\s*+(?:(\d{0,3})d)?(\d{1,9})\s*+([+-]\d{1,9})?\s*+")
_COUNT = re.compile(r"(?a):*+\s*+(\d{0,3})\s*+")
_NUMBER = re.compile(r"(?a)-?\d{1,15}(?:\.\d{1,15})?|")
_VARIABLE = re.compile(r"(set|add|inc|dec|get|has|delete|flush)(global)?var")
_SHORT_VARIABLE = re.compile(r"[.$]\w[\w-]*")
_TEMPLATE = re.compile(r"<%(?:[^<%]++|<(?!%)|%(?!>))*+%>")
_NAMES = ("char", "charifnotgroup", "user", "persona")
_REPEATED = {"newline": "\n", "space": " "}
_HIDDEN = {"//", "///", "comment", "hidden_key", "banned", "noop"}
_FALSE = ("", "false", "off", "0")
_CLOCK: dict[str, Callable[[datetime], str]] = {
    "time": lambda now: f"{now.hour % 12 or 12}:{now:%M} {'AM' if now.hour < 12 else 'PM'}",
    "date": lambda now: f"{now:%B} {now.day}, {now.year}",
    "weekday": lambda now: f"{now:%A}",
    "isotime": lambda now: f"{now:%H:%M}",
    "isodate": lambda now: f"{now:%Y-%m-%d}",
}
_PLAIN = {*_NAMES, *_CLOCK, "original", "trim", "else"}


def expand(
    text: str,
    *,
    char: str,
    user: str,
    persona: str = "",
    seed: int | None = None,
    draws_anew: bool = False,
    original: str = "",
    now: datetime | None = None,
) -> str:
    """Replaces the text's macros. `now` is in UTC unless given.

    A `seed` fixes what `{{pick}}` gives, and also `{{random}}` and `{{roll}}` unless `draws_anew` is set.
    """
    if "{{" not in text and "<" not in text:
        return text
    names = dict(zip(_NAMES, (char, char, user, persona), strict=True))
    pieces = _Expansion(text, names, seed, draws_anew, original, now).of(text).split(_TRIM)
    if len(pieces) == 1:
        return pieces[0]
    first, *middle, last = pieces
    return "".join((first.rstrip("\n"), *(piece.strip("\n") for piece in middle), last.lstrip("\n")))


def has_macros(text: str) -> bool:
    return next(macro_syntax.find(text), None) is not None


def hidden_keys(text: str) -> str:
    """Returns the texts of `{{hidden_key:…}}`, which are never prompted but may bring in other lore."""
    found = (macro for macro in macro_syntax.find(text) if macro.name == "hidden_key")
    return "".join(f"{macro.rest.lstrip(':')}\n" for macro in found)


def unused(texts: Sequence[str], whose: str = "") -> list[str]:
    """Returns notes that name the macros and templates which do not work here as they do elsewhere."""
    found = [macro for text in texts if "{{" in text or "<" in text for macro in _all(text)]
    notes = []
    if names := [f"{{{{{macro.name[:30]}}}}}" for macro in found if macro.name and not _is_known(macro)]:
        notes.append(f"{whose}macros that stay as they are written ({quoted(names)})")
    if any(map(_has_variable, found)):
        notes.append(f"{whose}variables, whose values do not last beyond one text")
    if any(map(_TEMPLATE.search, texts)):
        notes.append(f"{whose}templates that stay as they are written (`<% %>`)")
    return notes


def _all(text: str) -> Iterator[Macro]:
    """Yields every macro that is not in a comment, inner ones too."""
    parts = list(reversed(macro_syntax.parse(text)))
    while parts:
        if isinstance(part := parts.pop(), Macro) and part.name not in _HIDDEN:
            yield part
            yield from _all(part.rest) if part.rest else ()
            parts += reversed(part.inside or ())


def _has_variable(macro: Macro) -> bool:
    name = macro.rest.lstrip("!: ") if macro.name == "if" else macro.name
    return bool(_VARIABLE.fullmatch(name) or _SHORT_VARIABLE.match(name))


def _is_known(macro: Macro) -> bool:
    name, rest = macro.name, macro.rest
    if name in _PLAIN:
        return not rest
    if name == "roll":
        return (dice := _DICE.fullmatch(rest)) is not None and int(dice[2]) > 0
    if name in _REPEATED:
        return _COUNT.fullmatch(rest) is not None
    if name == "if":
        given = macro_syntax.arguments(rest)
        return len(given) + (macro.inside is not None) == 2 and _is_decidable(given[0].lstrip("! ").lower())
    if name in ("random", "pick", "reverse") or _VARIABLE.fullmatch(name):
        return bool(rest or macro.inside)
    return name in _HIDDEN or (not rest and _SHORT_VARIABLE.fullmatch(name) is not None)


def _is_decidable(condition: str) -> bool:
    """Whether a condition's value is known here. Another word may be the name of a macro that is not."""
    if "{{" in condition:
        return all(map(_is_known, macro_syntax.find(condition)))
    is_value = condition in (*_NAMES, *_FALSE, "true", "on") or condition.isdigit()
    return is_value or _SHORT_VARIABLE.fullmatch(condition) is not None


def _sum(value: str, more: str) -> str:
    """Adds two numbers, or else joins the two texts."""
    if _NUMBER.fullmatch(value) and more and _NUMBER.fullmatch(more):
        return f"{float(value or 0) + float(more):.15g}"
    return value + more


@dataclass
class _Expansion:
    text: str
    names: dict[str, str]
    seed: int | None
    draws_anew: bool
    original: str
    now: datetime | None
    variables: dict[str, str] = field(default_factory=dict)  # By `.name`, and global ones by `$name`.
    room: int = MAX_GROWTH
    draws: int = MAX_DRAWS
    left: int = MAX_MACROS

    def of(self, text: str) -> str:
        return self._joined(macro_syntax.parse(text)) if self.left > 0 else text

    def _joined(self, parts: Iterable[str | Macro]) -> str:
        return "".join([part if isinstance(part, str) else self._replaced(part) for part in parts])

    def _replaced(self, macro: Macro) -> str:
        self.left -= 1
        opener = macro.written
        if self.left >= 0 and (self.draws or macro.name != "if"):
            if not _is_known(macro):
                opener = f"{{{{{self.of(opener[2:-2])}}}}}" if opener.startswith("{{") else opener
            elif (value := self._value(macro)) is not None:
                return value
        return opener + self._joined(macro.inside or ()) + macro.closer

    def _value(self, macro: Macro) -> str | None:
        """Returns what a known macro gives, or None if that is past a limit."""
        name = macro.name
        if name in _HIDDEN or name == "else":
            return ""
        if name == "trim":
            return _TRIM if macro.inside is None else self._inside(macro.inside)
        if name == "if":
            return self._branch(macro)
        if name == "reverse":
            text = self.of(macro.rest.lstrip(":").strip()) + self._inside(macro.inside or ())
            return text[::-1]
        if name in ("random", "pick", "roll"):
            return self._drawn(macro)
        if variable := _VARIABLE.fullmatch(name):
            return self._within_room(self._variable(macro, variable[1], "$" if variable[2] else "."), macro)
        if name == "original":
            original, self.original = self.original, ""  # Once, however often it is asked for.
            return original
        if name in _REPEATED:
            return self._within_room(_REPEATED[name] * int(macro.rest.lstrip(":").strip() or 1), macro)
        return self._within_room(self._named(name), macro)

    def _named(self, name: str) -> str:
        if name in _CLOCK:
            self.now = self.now or datetime.now(UTC)
            return _CLOCK[name](self.now)
        return self.names[name] if name in self.names else self.variables.get(name, "")

    def _within_room(self, value: str, macro: Macro) -> str | None:
        growth = len(value) - len(macro.written)
        if growth > self.room:
            return None
        self.room -= growth
        return value

    def _inside(self, parts: Iterable[str | Macro]) -> str:
        return self._joined(parts).strip()

    def _branch(self, macro: Macro) -> str:
        self.draws -= 1
        condition, *inline = macro_syntax.arguments(macro.rest)
        value = self.of(condition.removeprefix("!")).strip().lower()
        if value in self.names or _SHORT_VARIABLE.fullmatch(value):
            value = self._named(value).lower()
        parts = macro_syntax.parse(inline[0]) if inline else macro.inside or []
        names = [part.name if isinstance(part, Macro) else "" for part in parts]
        at = names.index("else") if "else" in names else len(parts)
        return self._inside(parts[:at] if (value in _FALSE) == condition.startswith("!") else parts[at:])

    def _variable(self, macro: Macro, action: str, prefix: str) -> str:
        name, *given = map(self.of, macro_syntax.arguments(macro.rest) or [""])
        key, value = prefix + name.lower(), "::".join(given) + self._inside(macro.inside or ())
        if action == "has":
            return str(key in self.variables).lower()
        if action in ("delete", "flush"):
            self.variables.pop(key, None)
        elif action != "get":
            old = self.variables.get(key, "")
            more = {"inc": "1", "dec": "-1"}.get(action, value)
            self.variables[key] = (more if action == "set" else _sum(old, more))[:MAX_GROWTH]
        return self.variables.get(key, "") if action in ("get", "inc", "dec") else ""

    def _drawn(self, macro: Macro) -> str | None:
        dice = _DICE.fullmatch(macro.rest) if macro.name == "roll" else None
        count = int(dice[1] or 1) if dice else 1
        if max(count, 1) > self.draws:
            return None
        self.draws -= max(count, 1)
        chance = self._chance(macro)
        if dice:
            return str(sum(chance.randint(1, int(dice[2])) for _ in range(count)) + int(dice[3] or 0))
        return self.of(chance.choice(macro_syntax.options(macro.rest)))

    def _chance(self, macro: Macro) -> random.Random:
        if macro.name != "pick" and (self.draws_anew or self.seed is None):
            return random.Random()
        own = zlib.crc32(macro.written.encode(errors="replace"))  # An inner macro may have the same start.
        return random.Random(f"{self.seed} {self._checksum} {macro.start} {own}")

    @cached_property
    def _checksum(self) -> int:
        return zlib.crc32(self.text.encode(errors="replace"))
