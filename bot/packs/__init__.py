"""The lists that ship with the project. Each is a TOML file beside this one."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from bot.bias.entries import Entry
from bot.errors import UserError
from bot.packs import source

NAMES: tuple[str, ...] = ("cliches", "ai-names", "dashes", "not-x-but-y", "assistant-speak")


@dataclass(frozen=True)
class Pack:
    name: str
    summary: str
    entries: tuple[Entry, ...]


@cache
def load(name: str) -> Pack:
    """Blocks the first time."""
    if name not in NAMES:
        raise UserError(f"There is no such pack. Choose one of {', '.join(f'`{each}`' for each in NAMES)}.")
    written = source.read(files(__name__).joinpath(f"{name}.toml").read_bytes())
    return Pack(name, written.summary, tuple(source.entries_of(name, written)))
