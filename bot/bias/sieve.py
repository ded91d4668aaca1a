"""The first release's import path."""

from bot.bias.dropping import SentenceFilter as Sieve  # noqa: F401
