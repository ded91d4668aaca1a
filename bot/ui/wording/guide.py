"""The first release's import path."""

from bot.ui.guide import *  # noqa: F403
