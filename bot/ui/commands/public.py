"""The first release's import path."""

from bot.ui.chat.commands import *  # noqa: F403
from bot.ui.guide import *  # noqa: F403
