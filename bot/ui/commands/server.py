"""The first release's import path."""

from bot.ui.server.commands import *  # noqa: F403
