"""A server's required format, as the engine takes it."""

from bot.bias.matcher import Matcher
from bot.engine.constraints import *  # noqa: F403  The first release had them here.
from bot.engine.constraints import Constraint, compile_constraint
from bot.storage.records import Output


def compile_output(output: Output, matcher: Matcher) -> Constraint:
    """Blocks. Raises a UserError that says what is wrong with it."""
    return compile_constraint(output.kind, output.value, matcher)
