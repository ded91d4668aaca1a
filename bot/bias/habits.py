"""The first release's import path."""

from bot.bias.overuse import *  # noqa: F403
from bot.bias.overuse import Overused as Habit  # noqa: F401
