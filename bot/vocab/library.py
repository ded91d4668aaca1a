"""The first release's import path."""

from bot.vocab.store import *  # noqa: F403
from bot.vocab.store import VocabularyStore as Library  # noqa: F401
