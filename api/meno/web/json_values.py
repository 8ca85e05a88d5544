"""Refuses JSON that would swell when parsed: 4 MiB of `[{},{},…]` become over 100 MB of objects."""

import json
import re
from itertools import islice

from meno.core.errors import InvalidError
from meno.core.json_input import parse_json

# Strings, commas and opening brackets. The largest body that any route accepts has about 3,000.
MAX_PARTS = 20_000
_PART = re.compile(r'"[^"]*"?|[,\[{]')


def _has_too_many_parts(data: bytes) -> bool:
    if len(data) <= MAX_PARTS:
        return False
    encoding = json.detect_encoding(data)
    # No byte of a longer character in UTF-8 is ASCII, and Latin-1 takes a quarter of the room.
    text = data.decode("latin-1" if encoding.startswith("utf-8") else encoding, "replace")
    # With these escapes gone, every quotation mark starts or ends a string.
    text = text.replace("\\\\", "").replace('\\"', "")
    return any(islice(_PART.finditer(text), MAX_PARTS, None))


def parse_body(data: bytes) -> object:
    if _has_too_many_parts(data):
        raise InvalidError("body", f"has over {MAX_PARTS:,} strings, commas and brackets, nested or not")
    return parse_json(data)
