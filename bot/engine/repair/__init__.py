"""The ladder: the steps that deal with a hit. The first that has a fix wins, so the cheapest come first."""

from bot.engine.repair.drop import Drop
from bot.engine.repair.rewind import Rewind
from bot.engine.repair.step import Step

STEPS: tuple[type[Step], ...] = (
    Rewind,
    Drop,
)
