"""LangGraph's conditions on values and on namespaces."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

Test = Callable[[Any, Any], bool]

_OPERATORS: Mapping[str, Test] = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def _holds(test: Test, value: Any, wanted: Any) -> bool:
    try:
        return test(value, list(wanted) if isinstance(wanted, tuple) else wanted)
    except TypeError:
        # A missing field, or one of another type, is neither more nor less.
        return False


def value_filter(conditions: Mapping[str, Any]) -> Callable[[Mapping[str, Any]], bool]:
    """Raises at once for an unknown operator, whether or not there is anything to filter."""
    tests = []
    for field, condition in conditions.items():
        for name, wanted in (condition if isinstance(condition, Mapping) else {"$eq": condition}).items():
            if name not in _OPERATORS:
                raise ValueError(f"The filter on {field!r} has {name!r}. Use {', '.join(_OPERATORS)}.")
            tests.append((field, _OPERATORS[name], wanted))
    return lambda value: all(_holds(test, value.get(field), wanted) for field, test, wanted in tests)


def namespace_matches(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    length = len(condition.path)
    part = namespace[:length] if condition.match_type == "prefix" else namespace[len(namespace) - length :]
    return length <= len(namespace) and all(
        wanted in ("*", label) for wanted, label in zip(condition.path, part, strict=True)
    )
