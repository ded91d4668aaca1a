"""The first release's import path."""

from bot.ui.diagnostics.commands import *  # noqa: F403
