"""The first release's import path."""

from bot.ui.decoding.commands import *  # noqa: F403
