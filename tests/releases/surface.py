"""Prints what the `bot` on the path offers, or with a file of an earlier answer, what it no longer does."""

import argparse
import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
import sys
import typing

from discord import app_commands

import bot
from bot import cli
from bot.admin.services import Services
from bot.settings import Settings
from bot.storage.servers import ServerStore
from bot.ui import tree

WHOLLY_PUBLIC = ("bot.app", "bot.settings", "bot.errors", "bot.bias", "bot.presets", "bot.vocab")


def _parameters(function):
    """Each name, whether it is required, and whether its place counts."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    named = (each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    return [[each.name, each.default is each.empty, each.kind is not each.KEYWORD_ONLY] for each in named]


def _members(kind):
    fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return [name for name in (*vars(kind), *fields) if not name.startswith("_")]


def _types_in(hint, found):
    """Every class of the project that `hint` leads to, through fields, arguments and results."""
    for part in typing.get_args(hint):
        _types_in(part, found)
    if inspect.isclass(hint) and hint.__module__.startswith("bot.") and hint not in found:
        found.add(hint)
        methods = (getattr(hint, name, None) for name in _members(hint))
        for thing in (hint, *filter(inspect.isfunction, methods)):
            for inner in typing.get_type_hints(thing).values():
                _types_in(inner, found)
    return found


def python_names():
    """`module:name` and `module:name.member`, with the parameters of those that can be called."""
    names, kinds = {}, _types_in(ServerStore, _types_in(Services, set()))
    services = set(typing.get_type_hints(Services).values())
    for module in pkgutil.walk_packages(bot.__path__, "bot."):
        if module.name.startswith(WHOLLY_PUBLIC):
            loaded = importlib.import_module(module.name)
            assigned = re.findall(r"(?m)^(\w+)(?::.*)? = ", inspect.getsource(loaded))
            for name, thing in vars(loaded).items():
                is_own = getattr(thing, "__module__", None) == module.name
                if not name.startswith("_") and (is_own or name in assigned):
                    names[f"{module.name}:{name}"] = _parameters(thing) if is_own else []
                    kinds |= {thing} if is_own and inspect.isclass(thing) else set()
    for kind in kinds:
        path = f"{kind.__module__}:{kind.__qualname__}"
        names[path] = [] if kind in services else _parameters(kind)  # `open_app` makes the services.
        for member in _members(kind):
            thing = getattr(kind, member, None)
            names[f"{path}.{member}"] = _parameters(thing) if inspect.isfunction(thing) else []
    return names


def interface():
    """Slash commands, settings and the command line."""
    names = [f"setting {name}" for name in Settings.model_fields]
    for top in tree.commands():
        for command in top.walk_commands() if isinstance(top, app_commands.Group) else [top]:
            names.append(f"/{command.qualified_name}")
            for option in getattr(command, "parameters", ()):
                place = (
                    f"/{command.qualified_name} {option.display_name} {option.type.name} {option.required}"
                )
                names += [place, *(f"{place} {choice.value}" for choice in option.choices)]
    (commands,) = (each for each in cli.parser()._actions if isinstance(each, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        for action in parser._actions:
            names += [f"hushword {name} {action.dest} {value}" for value in action.choices or [""]]
    return names


def _is_kept(path, old):
    module, _, name = path.partition(":")
    owner, _, member = name.partition(".")
    thing = getattr(importlib.import_module(module), owner, None)
    if thing is None or (member and not hasattr(thing, member) and member not in _members(thing)):
        return False
    if not old:
        return True
    thing = getattr(thing, member) if member else thing
    renamed = getattr(thing.__init__ if inspect.isclass(thing) else thing, "old_keywords", {})
    old, new = [[renamed.get(name, name), *rest] for name, *rest in old], _parameters(thing)
    in_order = [name for name, _, has_place in old if has_place]
    return (
        {name for name, *_ in old} <= {name for name, *_ in new}
        and {name for name, is_required, _ in new if is_required}
        <= {name for name, is_required, _ in old if is_required}
        and [name for name, _, has_place in new if has_place][: len(in_order)] == in_order
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        with open(sys.argv[1]) as file:  # noqa: PTH123
            earlier = json.load(file)
        lost = [path for path, parameters in earlier["python"].items() if not _is_kept(path, parameters)]
        print(json.dumps(lost + sorted(set(earlier["interface"]) - set(interface()))))
    else:
        print(json.dumps({"from": bot.__file__, "python": python_names(), "interface": interface()}))
