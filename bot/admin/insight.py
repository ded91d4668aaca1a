"""The first release's import path."""

from bot.admin.diagnostics import *  # noqa: F403
from bot.admin.diagnostics import Diagnostics as Insight  # noqa: F401
