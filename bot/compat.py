"""Keeps the names of earlier releases working."""

import functools
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

Renamed = TypeVar("Renamed", bound=Callable[..., Any])


def renamed(**new_names: str) -> Callable[[Renamed], Renamed]:
    """A function or class also takes each old name as a keyword, and a class has it as an attribute."""

    def with_old_keywords(function: Any) -> Any:
        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            return function(
                *arguments, **{new_names.get(name, name): value for name, value in keywords.items()}
            )

        call.old_keywords = new_names  # type: ignore[attr-defined]
        return call

    def decorate(thing: Any) -> Any:
        if not isinstance(thing, type):
            return with_old_keywords(thing)
        for old, new in new_names.items():
            setattr(thing, old, property(attrgetter(new)))
        thing.__init__ = with_old_keywords(thing.__init__)  # type: ignore[misc]
        return thing

    return decorate
