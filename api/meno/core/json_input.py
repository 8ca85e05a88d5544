"""Reads JSON that came from outside."""

import json

from meno.core.errors import InvalidError

MAX_DEPTH = 16


def _refuse_constant(name: str) -> None:
    raise InvalidError("body", f"{name} is not a JSON number")


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        members = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        level = [member for group in members for member in group if isinstance(member, dict | list)]
    return bool(level)


def parse_json(data: bytes | str) -> object:
    """Bytes may be UTF-8, -16 or -32, with or without a byte order mark."""
    deep = InvalidError("body", f"is nested more than {MAX_DEPTH} levels deep")
    try:
        value = json.loads(data, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise InvalidError(
            "body", f"is not JSON: {error.msg}, line {error.lineno} column {error.colno}"
        ) from None
    except UnicodeDecodeError as error:
        raise InvalidError("body", f"is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except ValueError:
        raise InvalidError("body", "holds a number with too many digits") from None
    except RecursionError:
        raise deep from None
    if _too_deep(value):
        raise deep
    return value
