"""The one error whose text is shown to people, and a way to log all others without their text."""

import logging
import secrets
import traceback


class UserError(Exception):
    """A failure whose message names the cause and the next step."""


def log_unexpected(error: BaseException) -> str:
    """Log where an error arose, and return a reference to it.

    The error's own message is left out: it may quote a key, an upload or someone's words.
    """
    reference = secrets.token_hex(4)
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("bot").error("Unexpected %s, reference %s\n%s", type(error).__name__, reference, frames)
    return reference
