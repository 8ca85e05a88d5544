"""The store's two namespaces, each as requests to the HTTP API."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar
from urllib.parse import quote

from langgraph.store.base import SearchItem
from pydantic import TypeAdapter, ValidationError

from meno.api_client import ApiClient, ApiError, Document
from meno.core import fields
from meno.core.vocabulary import MAX_ID_CHARS

# The most that the API gives in a page, or for a search.
MOST_RESULTS = 100
# The API reads these as routes, where an id would be.
_RESERVED_KEYS = ("recent", "summary")
_WORD = re.compile(r"\w+")


def _is_usable(key: str) -> bool:
    return bool(key.strip()) and key.isprintable() and len(key) <= MAX_ID_CHARS


def how_to_hold(labels: tuple[str, ...], value: Mapping[str, Any]) -> str:
    """The arguments under which the store would take this value, or else what it does take."""
    if len(value) == 1 and isinstance(next(iter(value.values())), str):
        arguments = f"notes_namespace={labels!r}, note_field={next(iter(value))!r}"
        return f"To keep such values as the learner's notes, use MenoStore(url, token, {arguments})."
    if {"question", "answer"} <= value.keys() and labels != (Memories.name,):
        return f"To keep exchanges there, use MenoStore(url, token, memories_namespace={labels!r})."
    return "Meno holds exchanges, and notes of one text each. Any other JSON needs a general store."


class Namespace(ABC):
    name: ClassVar[str]
    # The fields of a value.
    required: tuple[str, ...]
    optional: ClassVar[tuple[str, ...]] = ()

    def __init__(self, api: ApiClient, labels: tuple[str, ...]) -> None:
        """`labels` are what a graph calls it."""
        self._api, self._path, self.labels = api, f"/api/{self.name}", labels

    @abstractmethod
    def get(self, key: str) -> SearchItem | None: ...

    @abstractmethod
    def search(self, query: str | None, conditions: Mapping[str, Any], wanted: int) -> Iterator[SearchItem]:
        """Best first, or without a query newest first. The caller applies `conditions`, and takes `wanted`."""

    @abstractmethod
    def _change(self, key: str, value: Mapping[str, Any]) -> bool:
        """False if there is nothing under the key."""

    def check(self, key: str, value: Mapping[str, Any]) -> None:
        """Refuses what Meno would not give back."""
        if not _is_usable(key):
            raise ValueError(f"A key has 1 to {MAX_ID_CHARS} printable characters, and is not blank.")
        held = f"has the fields {', '.join((*self.required, *self.optional))}"
        if unknown := sorted(map(str, set(value).difference(self.required, self.optional))):
            raise ValueError(
                f"Meno cannot hold {', '.join(unknown)}: a value in {self.name} {held}. "
                + how_to_hold(self.labels, value)
            )
        if missing := [name for name in self.required if value.get(name) is None]:
            raise ValueError(f"A value in {self.name} needs {', '.join(missing)}.")

    def put(self, key: str, value: Mapping[str, Any]) -> None:
        if self._change(key, value):
            return
        try:
            self._api.request("POST", self._path, {**self._for_the_api(value), "id": key})
        except ApiError as error:
            # Another writer may have taken the key in between.
            if error.status != 409 or not self._change(key, value):
                raise

    def _for_the_api(self, value: Mapping[str, Any]) -> Mapping[str, Any]:
        return value

    def _value(self, found: Document) -> Document:
        return {name: found[name] for name in (*self.required, *self.optional)}

    def delete(self, key: str) -> None:
        self._request("DELETE", key)

    def _request(self, method: str, key: str, value: Mapping[str, Any] | None = None) -> Document | None:
        """None if there is nothing under the key."""
        if not _is_usable(key):
            return None
        # With its dots escaped too, a key such as ".." is not taken for a step in the path.
        path = f"{self._path}/{quote(key, safe='').replace('.', '%2E')}"
        try:
            return self._api.request(method, path, value)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def _item(self, found: Document, score: float | None = None) -> SearchItem:
        moment = datetime.fromisoformat(found["created_at"])
        return SearchItem(self.labels, found["id"], self._value(found), moment, moment, score)


# What a memory is filed under. The API narrows a search by these, and cannot change them.
_FILED_UNDER: Mapping[str, TypeAdapter[Any]] = {
    "language": TypeAdapter(fields.Language),
    "agent_type": TypeAdapter(fields.AgentTypeName),
    "difficulty": TypeAdapter(fields.DifficultyName),
    "conversation_id": TypeAdapter(fields.Id),
}
_NARROWING = {**_FILED_UNDER, "pinned": TypeAdapter(bool)}


def _as_stored(name: str, value: object) -> object:
    """Meno stores "Python" and "py" as "python". None for what it would refuse."""
    with suppress(ValidationError):
        return _NARROWING[name].validate_python(value)
    return None


class Memories(Namespace):
    name = "memories"
    required = ("question", "answer")
    optional = ("tags", "pinned", "importance", *_FILED_UNDER)

    def check(self, key: str, value: Mapping[str, Any]) -> None:
        if key in _RESERVED_KEYS:
            raise ValueError(f"The key {key!r} is reserved in memories. Choose another.")
        super().check(key, value)

    def get(self, key: str) -> SearchItem | None:
        found = None if key in _RESERVED_KEYS else self._request("GET", key)
        return self._item(found) if found else None

    def _change(self, key: str, value: Mapping[str, Any]) -> bool:
        if filed := [name for name in _FILED_UNDER if value.get(name) is not None]:
            if (old := self.get(key)) is None:
                return False
            if moved := [name for name in filed if _as_stored(name, value[name]) != old.value[name]]:
                raise ValueError(f"A memory's {', '.join(moved)} cannot change. Delete {key!r} first.")
        return self._request("PATCH", key, value) is not None

    def search(self, query: str | None, conditions: Mapping[str, Any], wanted: int) -> Iterator[SearchItem]:
        equal = {
            name: one.get("$eq") if isinstance(one, Mapping) else one for name, one in conditions.items()
        }
        narrowed = {name: _as_stored(name, equal.get(name)) for name in _NARROWING}
        asked = narrowed | {"limit": MOST_RESULTS if conditions else min(wanted, MOST_RESULTS)}
        if query:
            # Near-duplicates are items of their own here.
            answer = self._api.request(
                "POST", f"{self._path}/search", asked | {"query": query, "distinct": False}
            )
            yield from (self._item(found, found["score"]) for found in answer["results"])
            return
        while True:
            page = self._api.request("GET", self._path, asked)
            yield from map(self._item, page["results"])
            if not page["next"]:
                return
            asked |= {"cursor": page["next"], "limit": MOST_RESULTS}


class Notes(Namespace):
    name = "notes"

    def __init__(self, api: ApiClient, labels: tuple[str, ...], field: str) -> None:
        """`field` is what a graph calls a note's text."""
        super().__init__(api, labels)
        self._field, self.required = field, (field,)

    def _for_the_api(self, value: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"text": value[self._field]}

    def _value(self, found: Document) -> Document:
        return {self._field: found["text"]}

    def _newest_first(self) -> list[Document]:
        return list(reversed(self._api.request("GET", self._path)["notes"]))

    def get(self, key: str) -> SearchItem | None:
        return next((self._item(note) for note in self._newest_first() if note["id"] == key), None)

    def _change(self, key: str, value: Mapping[str, Any]) -> bool:
        return self._request("PATCH", key, self._for_the_api(value)) is not None

    def search(self, query: str | None, conditions: Mapping[str, Any], wanted: int) -> Iterator[SearchItem]:
        """Notes have no vectors, so a note's score is the share of the query's words that it has."""
        if not (words := set(_WORD.findall((query or "").casefold()))):
            return map(self._item, self._newest_first())
        scored = (
            self._item(note, len(words.intersection(_WORD.findall(note["text"].casefold()))) / len(words))
            for note in self._newest_first()
        )
        return iter(sorted(scored, key=lambda item: -(item.score or 0)))
