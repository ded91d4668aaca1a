"""The first release's import path."""

from bot.ui.diagnostics.chart import *  # noqa: F403
