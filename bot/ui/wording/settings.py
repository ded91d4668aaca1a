"""The first release's import path."""

from bot.ui.decoding.wording import *  # noqa: F403
from bot.ui.diagnostics.status import *  # noqa: F403
from bot.ui.server.wording import *  # noqa: F403
