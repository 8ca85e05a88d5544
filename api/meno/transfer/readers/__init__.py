"""One file for each format that can be imported. A reader takes a file's bytes, and gives its `Field`s."""

from collections.abc import Iterator
from typing import NamedTuple


class Item(NamedTuple):
    """A record as the file has it, not yet validated."""

    value: object
    # Where a person finds it, such as "line 3", if its place in its list does not say so.
    place: str = ""


# A field of an export, such as `version` or `exchanges`. One that is a list is given an item at a time,
# and must be read to its end before the next field is asked for.
Field = tuple[str, Iterator[Item] | object]
