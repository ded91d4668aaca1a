"""The first release's import path."""

from bot.engine.gbnf import *  # noqa: F403
