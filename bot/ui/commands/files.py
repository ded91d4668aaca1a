"""The first release's import path."""

from bot.ui.lists.files import *  # noqa: F403
