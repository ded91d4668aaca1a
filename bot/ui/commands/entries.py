"""The first release's import path."""

from bot.ui.lists.commands import *  # noqa: F403
