"""The first release's import path."""

from bot.ui.diagnostics.wording import *  # noqa: F403
