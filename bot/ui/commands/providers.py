"""The first release's import path."""

from bot.ui.providers.commands import *  # noqa: F403
