"""Defines each kind of required format: its forms for providers, its instruction and its validation."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import msgspec

from bot.bias.terms import split_texts
from bot.constraints import grammars, regex_grammar, validation
from bot.errors import Cause, Failure
from bot.matching.matcher import Matcher
from bot.matching.scanner import all_hits
from bot.patterns.regexes import compile_regex
from bot.providers.profile import Form

MAX_CONSTRAINT_BYTES = 32 << 10
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)


class Constraint:
    forms: Mapping[Form, Any] = MappingProxyType({})  # What a provider can be sent, the best first.
    instruction = ""  # For the model.
    is_json = False
    is_editable = True

    def accept(self, text: str) -> str | None:
        """Returns the reply without its wrapping, or None if it is not valid. May raise `UncheckedError`."""
        return text

    def allows_edit(self, before: str, after: str) -> bool:
        """Tells whether a valid reply stays valid after an edit. May raise `UncheckedError`."""
        return self.accept(after) == after

    def display(self, valid: str) -> str:
        return valid


class UnknownFormat(Constraint):
    """A relayed request's own grammar or the like. Any edit might break it, so a hit has it written anew."""

    is_editable = False


class AnyJson(Constraint):
    """A relayed request's own demand for JSON. Any reply is taken, but no edit may break its schema."""

    is_json = True

    def __init__(self, schema: str = "") -> None:
        self._schema = schema

    def allows_edit(self, before: str, after: str) -> bool:
        try:
            schema = JsonSchema(self._schema)
        except Failure:  # A schema that cannot be read here is the provider's to judge.
            return True
        return schema.accept(after) is not None or schema.accept(before) is None


class JsonSchema(Constraint):
    is_json = True

    def __init__(self, source: str) -> None:
        try:
            schema = msgspec.json.decode(source, type=dict[str, Any])
            problem = validation.problem(validation.schema_problem, schema)
        except (ValueError, RecursionError) as error:
            problem = str(error)
        if problem:
            raise Failure(Cause.BAD_SCHEMA, reason=problem.partition("\n")[0].replace("`", "'")[:300])
        self.forms = {"json-schema": schema}
        if schema.get("type") == "object":
            self.forms = {"json-schema": schema, "json-object": None}
        self.instruction = f"Answer with JSON only, valid under this JSON Schema: {json.dumps(schema)}"

    def accept(self, text: str) -> str | None:
        text = fenced[1] if (fenced := _FENCED.fullmatch(text.strip())) else text.strip()
        try:
            schema, value = self.forms["json-schema"], msgspec.json.decode(text)
            return validation.if_valid(text, validation.fits_schema, schema, value)
        except (ValueError, RecursionError):
            return None

    def display(self, valid: str) -> str:
        return "```json\n" + valid.replace("```", r"\u0060" * 3) + "\n```"


class RegexFormat(Constraint):
    def __init__(self, source: str) -> None:
        self._compiled = compile_regex(source)
        self.forms = {"regex": source}
        if grammar := regex_grammar.from_regex(source):
            self.forms = {"regex": source, "grammar": grammar}
        self.instruction = f"Your whole answer must match this regular expression: {source}"

    def accept(self, text: str) -> str | None:
        return next((form for form in (text, text.strip()) if form and self._compiled.fullmatch(form)), None)


class Choice(Constraint):
    def __init__(self, source: str, matcher: Matcher) -> None:
        given = dict.fromkeys(filter(None, map(str.strip, split_texts(source))))
        self._choices = [choice for choice in given if not all_hits(matcher, choice, bans_only=True)]
        self.banned = [choice for choice in given if choice not in self._choices]
        if not self._choices:
            raise Failure(Cause.CHOICES_BANNED if given else Cause.NO_CHOICES)
        self.forms = {
            "choice": self._choices,
            "grammar": "root ::= " + " | ".join(map(regex_grammar.literal, self._choices)),
        }
        listed = "\n".join(self._choices)
        self.instruction = f"Answer with exactly one of these lines, and nothing else:\n{listed}"

    def accept(self, text: str) -> str | None:
        if text.strip() in self._choices:
            return text.strip()
        said = text.strip(" \n.!\"'*`").casefold()
        return next((choice for choice in self._choices if choice.casefold() == said), None)


class Grammar(Constraint):
    def __init__(self, source: str) -> None:
        if problem := validation.problem(grammars.problem_of, source):
            raise Failure(Cause.BAD_GRAMMAR, reason=" ".join(problem.replace("`", "'").split())[:200])
        self.forms = {"grammar": source}

    def accept(self, text: str) -> str | None:
        # The white space before a reply's first word is dropped on the way, but a grammar may demand it.
        text = text.lstrip()
        return validation.if_valid(text, grammars.fits, self.forms["grammar"], text, " \n") if text else None


def check_size(size: int) -> None:
    if size > MAX_CONSTRAINT_BYTES:
        raise Failure(Cause.FORMAT_TOO_LONG, kib=MAX_CONSTRAINT_BYTES >> 10)


def compile_constraint(kind: str, source: str, matcher: Matcher) -> Constraint:
    """Compiles a required format, or raises a UserError that says what is wrong with it. Blocks."""
    check_size(len(source.encode()))
    return Choice(source, matcher) if kind == "choice" else _compiled(kind, source)


@lru_cache(maxsize=1024)
def _compiled(kind: str, source: str) -> Constraint:
    kinds = {"json-schema": JsonSchema, "regex": RegexFormat, "grammar": Grammar}
    constraint: Constraint = kinds[kind](source)
    return constraint
