"""The first release's import path."""

from bot.engine.gbnf import *  # noqa: F403
from bot.engine.regex_grammar import from_regex as from_regex
