"""Checks of a grammar or a schema. Their libraries hold the interpreter, so a worker runs them."""

import re
from collections.abc import Callable
from typing import Any, NoReturn

import jsonschema_rs
from llguidance import LLMatcher, LLParserLimits, LLTokenizer
from llguidance.gbnf_to_lark import gbnf_to_lark

from bot import workers

CHECK_SECONDS = 5
TOO_HARD = "it is too complex to be checked"
_CHECK_MEGABYTES = 500
_LARK_ITEM = re.compile(r"""//.*|/(?:\\.|[^/\\])+/|"(?P<string>(?:\\.|[^"\\])*)"|(?P<name>\b[A-Z_]\w*)""")
_RULE_NAME = re.compile(r"[a-z]\w*")
_ONE_CHARACTER = re.compile(r"\\x..|\\u....|\\U.{8}|\\.|.")
_ENDLESS = 2**31 - 1  # The worker's limits hold instead of the parser's, which would reject a valid text.


def in_worker(check: Callable[..., workers.Result], *given: Any, otherwise: workers.Result) -> workers.Result:
    """Blocks. `otherwise` stands for a check that meets its limits: a reply then counts as valid."""
    try:
        return workers.call(check, *given, seconds=CHECK_SECONDS, megabytes=_CHECK_MEGABYTES)
    except workers.WorkerError:
        return otherwise


def as_lark(grammar: str) -> tuple[str, str]:
    """A GBNF grammar in Lark's format, and what is wrong with it."""
    try:
        lark = gbnf_to_lark(grammar)
        if len(_RULE_NAME.findall(_LARK_ITEM.sub(" ", lark.partition("\n")[2]))) == 1:
            # No rule is recursive, so the whole is one regex, which takes linear time.
            lark = re.sub("(?m)^start:", "start: WHOLE_REPLY__\nWHOLE_REPLY__:", lark)
        else:
            lark = _LARK_ITEM.sub(_without_lexer, lark)
        return lark, LLMatcher.validate_grammar(lark, LLTokenizer("byte"))
    except Exception as error:  # The converter raises bare ones.
        return "", str(error) or "it cannot be parsed"


def _without_lexer(item: re.Match[str]) -> str:
    """GBNF reads character by character. Lark's greedy lexer would refuse some texts that GBNF allows."""
    if item["name"]:
        return item["name"].lower()
    if item["string"]:
        return "(" + " ".join(f'"{character}"' for character in _ONE_CHARACTER.findall(item["string"])) + ")"
    return item[0]


def fits_grammar(lark: str, *texts: str) -> bool:
    """Whether any of them does."""
    limits = LLParserLimits(max_items_in_row=_ENDLESS, step_max_items=_ENDLESS, step_lexer_fuel=_ENDLESS)
    for text in texts:
        matcher = LLMatcher(LLTokenizer("byte"), lark, log_level=0, limits=limits)
        if matcher.consume_tokens(list(text.encode())) and matcher.is_accepting():
            return True
    return False


def schema_problem(schema: dict[str, Any]) -> str:
    try:
        _validator(schema)
    except (ValueError, RecursionError, jsonschema_rs.ReferencingError) as error:
        return str(error)
    return ""


def fits_schema(schema: dict[str, Any], value: Any) -> bool:
    return bool(_validator(schema).is_valid(value))


def _validator(schema: dict[str, Any]) -> Any:
    options = jsonschema_rs.RegexOptions()
    return jsonschema_rs.validator_for(schema, retriever=_never_fetch, pattern_options=options)


def _never_fetch(_uri: str) -> NoReturn:
    raise ValueError("a $ref is never fetched, so put its target under $defs")
