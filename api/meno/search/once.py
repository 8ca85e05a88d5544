"""Lets one piece of work, such as a turn, read and embed each text once.

Results are kept only until the work ends, and only for its own thread. So no erased text lingers in them,
and nothing that one learner sent can make another's request faster.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

# A long turn keeps a few thousand. Work that goes beyond this starts afresh, which bounds its memory.
_MOST_RESULTS = 20_000
_MISSING = object()

_results: ContextVar[dict[Hashable, Any] | None] = ContextVar("results", default=None)


@contextmanager
def reusing_results() -> Iterator[None]:
    """A block or, as a decorator, a function. It must not yield. Inside another, it shares that one's results."""
    outer = _results.get()
    token = _results.set({} if outer is None else outer)
    try:
        yield
    finally:
        _results.reset(token)


def once(function: Callable[P, T]) -> Callable[P, T]:
    """For a pure function of hashable arguments. Its callers share the result, so none may change it."""

    @wraps(function)
    def reusing(*arguments: P.args, **named: P.kwargs) -> T:
        results = _results.get()
        if results is None or named:
            return function(*arguments, **named)
        key = (function, arguments)
        if (result := results.get(key, _MISSING)) is _MISSING:
            if len(results) >= _MOST_RESULTS:
                results.clear()
            result = results[key] = function(*arguments, **named)
        return cast(T, result)

    return reusing
