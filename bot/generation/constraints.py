"""Constrained output: each kind's forms for providers, its instruction, and its validation."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NoReturn

import jsonschema_rs
import msgspec

from bot.bias.matcher import Matcher
from bot.bias.patterns import compile_regex
from bot.bias.scanner import all_hits
from bot.errors import UserError
from bot.generation import gbnf
from bot.generation.route import Route
from bot.providers.profiles import Form
from bot.storage.records import Output

MAX_CONSTRAINT_BYTES = 32 << 10
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)


class Constraint:
    forms: dict[Form, Any]  # The best first.
    instruction: str

    def form_on(self, route: Route) -> Form | None:
        return route.form_for(self.forms)

    def accept(self, text: str) -> str | None:
        """The reply without its wrapping, or None if it is not valid."""
        raise NotImplementedError

    def as_read(self, valid: str) -> str:
        """What the output check has to look at."""
        return valid

    def display(self, valid: str) -> str:
        return valid


class JsonSchema(Constraint):
    def __init__(self, source: str) -> None:
        try:
            schema = msgspec.json.decode(source, type=dict[str, Any])
            self._validator = jsonschema_rs.validator_for(
                schema, retriever=_never_fetch, pattern_options=jsonschema_rs.RegexOptions()
            )
        except (ValueError, RecursionError, jsonschema_rs.ReferencingError) as error:
            reason = str(error).partition("\n")[0].replace("`", "'")[:300]
            raise UserError(
                f"That is not a valid JSON Schema: `{reason}`. Mend it and set it again."
            ) from None
        self.forms = {"json-schema": schema}
        if schema.get("type") == "object":
            self.forms["json-object"] = None
        self.instruction = f"Answer with JSON only, valid under this JSON Schema: {json.dumps(schema)}"

    def accept(self, text: str) -> str | None:
        text = fenced[1] if (fenced := _FENCED.fullmatch(text.strip())) else text.strip()
        try:
            return text if self._validator.is_valid(msgspec.json.decode(text)) else None
        except (ValueError, RecursionError):
            return None

    def as_read(self, valid: str) -> str:
        """As shown, and its strings too: an escape such as \\n can hide the start of a word."""
        return "\n¶\n".join([valid, *_strings(msgspec.json.decode(valid))])

    def display(self, valid: str) -> str:
        return "```json\n" + valid.replace("```", r"\u0060" * 3) + "\n```"


class Regex(Constraint):
    def __init__(self, source: str) -> None:
        self._compiled = compile_regex(source)
        self.forms = {"regex": source}
        if grammar := gbnf.from_regex(source):
            self.forms["grammar"] = grammar
        self.instruction = f"Your whole answer must match this regular expression: {source}"

    def accept(self, text: str) -> str | None:
        return next((form for form in (text, text.strip()) if form and self._compiled.fullmatch(form)), None)


class Choice(Constraint):
    def __init__(self, source: str, matcher: Matcher) -> None:
        given = dict.fromkeys(filter(None, map(str.strip, re.split("[,，\n]", source))))
        self._choices = [choice for choice in given if not all_hits(matcher, choice, bans_only=True)]
        if not self._choices:
            cause = "Every choice is banned." if given else "There are no choices."
            raise UserError(f"{cause} An admin can set others with `/config output set`, such as `yes, no`.")
        self.forms = {
            "choice": self._choices,
            "grammar": "root ::= " + " | ".join(map(gbnf.literal, self._choices)),
        }
        self.instruction = f"Answer with exactly one of these, and nothing else: {', '.join(self._choices)}"

    def accept(self, text: str) -> str | None:
        if text.strip() in self._choices:
            return text.strip()
        said = text.strip(" \n.!\"'*`").casefold()
        return next((choice for choice in self._choices if choice.casefold() == said), None)


class Grammar(Constraint):
    def __init__(self, source: str) -> None:
        self._recogniser = gbnf.Recogniser(source)
        self.forms = {"grammar": source}
        self.instruction = ""

    def form_on(self, route: Route) -> Form:
        form = route.form_for(self.forms)
        if form is None:
            raise UserError(
                f"{route.profile.label} cannot enforce a grammar; "
                "llama.cpp, vLLM, KoboldCpp and TabbyAPI can. "
                "An admin can choose another kind with `/config output set`, or `/config output clear`."
            )
        return form

    def accept(self, text: str) -> str | None:
        # The white space before a reply's first word is dropped on the way, but a grammar may demand it.
        is_valid = any(self._recogniser.accepts(space + text) for space in ("", " ", "\n"))
        return text if text and is_valid else None


def check_size(size: int) -> None:
    if size > MAX_CONSTRAINT_BYTES:
        raise UserError(f"That is too long. A format may have {MAX_CONSTRAINT_BYTES >> 10} KiB; shorten it.")


def compile_output(output: Output, matcher: Matcher) -> Constraint:
    """Blocks. Raises a UserError that says what is wrong with it."""
    check_size(len(output.value.encode()))
    return Choice(output.value, matcher) if output.kind == "choice" else _compiled(output)


@lru_cache(maxsize=64)
def _compiled(output: Output) -> Constraint:
    kinds = {"json-schema": JsonSchema, "regex": Regex, "grammar": Grammar}
    constraint: Constraint = kinds[output.kind](output.value)
    return constraint


def _never_fetch(_uri: str) -> NoReturn:
    raise ValueError("a $ref is never fetched, so put its target under $defs")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(part)
