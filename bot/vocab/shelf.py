"""The first release's import path."""

from bot.vocab.cache import *  # noqa: F403
from bot.vocab.cache import LoadedVocabulary as Volume  # noqa: F401
from bot.vocab.cache import VocabularyCache as Shelf  # noqa: F401
