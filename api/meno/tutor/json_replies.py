"""Finds the JSON object that a model was asked for in its reply."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel

Shape = TypeVar("Shape", bound=BaseModel)

_OBJECT_START = re.compile(r'\{\s*"')
# Each is a pass over the rest of the reply, so a bound keeps the time linear.
_MOST_STARTS = 50


def last_object(reply: str, shape: type[Shape]) -> Shape | None:
    """Models put fences, prose or a first draft around their JSON, so the last object that fits is taken."""
    # Not strict, because models leave line breaks in strings.
    decoder, found, end = json.JSONDecoder(strict=False), None, 0
    for start in islice(_OBJECT_START.finditer(reply), _MOST_STARTS):
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                value, after = decoder.raw_decode(reply, start.start())
                found, end = shape.model_validate(value), after
    return found
