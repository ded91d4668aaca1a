"""The first release's import path."""

from bot.ui.providers.wording import *  # noqa: F403
