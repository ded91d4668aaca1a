"""The first release's import path."""

from bot.generation.reply import *  # noqa: F403
