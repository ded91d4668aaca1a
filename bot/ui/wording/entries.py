"""The first release's import path."""

from bot.ui.lists.wording import *  # noqa: F403
from bot.ui.summary import *  # noqa: F403
