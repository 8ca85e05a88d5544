"""LangGraph's `BaseStore`, on Meno's HTTP API."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Self

from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)

from meno.api_client import ApiClient
from meno.langgraph.matching import namespace_matches, value_filter
from meno.langgraph.namespaces import Memories, Namespace, Notes, how_to_hold


def _labels(namespace: Sequence[str]) -> tuple[str, ...]:
    if isinstance(namespace, str) or not namespace:
        raise InvalidNamespaceError(
            f'A namespace is a tuple of labels, such as ("notes",), not {namespace!r}.'
        )
    validate_op_namespace(GetOp(tuple(namespace), ""))
    return tuple(namespace)


class MenoStore(BaseStore):
    """The memories and notes of the learner whose token it is.

    A graph that has names of its own gives them. LangGraph's tutorial, which puts `{"data": fact}` in
    `(user_id, "memories")`, needs `notes_namespace=(user_id, "memories"), note_field="data"`.

    It raises `ValueError` for what Meno cannot hold, and `ApiError` when the server refuses or is out of reach.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        memories_namespace: Sequence[str] | None = None,
        notes_namespace: Sequence[str] = ("notes",),
        note_field: str = "text",
    ) -> None:
        """Memories are in `("memories",)` by default, or in `("exchanges",)` if the notes take that name."""
        notes = _labels(notes_namespace)
        usual = ("exchanges",) if notes == ("memories",) else ("memories",)
        memories = _labels(usual if memories_namespace is None else memories_namespace)
        if memories == notes:
            raise InvalidNamespaceError("Memories and notes need a namespace each.")
        self._api = ApiClient(url, token)
        self._namespaces: dict[tuple[str, ...], Namespace] = {
            memories: Memories(self._api, memories),
            notes: Notes(self._api, notes, note_field),
        }

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """In order, and not as one transaction. None runs if one has a namespace, key or field that is refused."""
        ops = list(ops)
        for op in ops:
            self._check(op)
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def close(self) -> None:
        self._api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check(self, op: Op) -> None:
        validate_op_namespace(op)
        if isinstance(op, SearchOp | ListNamespacesOp) and min(op.limit, op.offset) < 0:
            raise ValueError("Neither limit nor offset may be negative.")
        if not isinstance(op, PutOp) or op.value is None:
            return
        if (namespace := self._namespaces.get(tuple(op.namespace))) is None:
            raise InvalidNamespaceError(
                f"This store is one learner's, and holds only {' and '.join(map(str, self._namespaces))}, "
                f"not {op.namespace}. {how_to_hold(tuple(op.namespace), op.value)}"
            )
        if op.ttl is not None:
            raise ValueError("Meno has no ttl for one item. A learner can set a retention period for all.")
        if op.index is False:
            raise ValueError("Meno cannot keep an item out of searches, so leave index=False out.")
        namespace.check(op.key, op.value)

    def _run(self, op: Op) -> Result:
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._list(op)
        if (namespace := self._namespaces.get(tuple(op.namespace))) is None:
            return None
        if isinstance(op, GetOp):
            found = namespace.get(op.key)
            return found and Item(**{name: getattr(found, name) for name in Item.__slots__})
        if op.value is None:
            namespace.delete(op.key)
        else:
            namespace.put(op.key, op.value)
        return None

    def _search(self, op: SearchOp) -> list[SearchItem]:
        query, conditions, end = (op.query or "").strip(), op.filter or {}, op.offset + op.limit
        passes = value_filter(conditions)
        if not op.limit:
            return []
        found: Iterator[SearchItem] = chain.from_iterable(
            namespace.search(query, conditions, end)
            for name, namespace in self._namespaces.items()
            if name[: len(op.namespace_prefix)] == tuple(op.namespace_prefix)
        )
        if query:
            # Memories and notes in one order.
            found = iter(sorted(found, key=lambda item: -(item.score or 0)))
        return list(islice((item for item in found if passes(item.value)), op.offset, end))

    def _list(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        """As in LangGraph's database stores, a namespace exists while it holds something."""
        names = {
            name[: op.max_depth]
            for name, namespace in self._namespaces.items()
            if all(namespace_matches(name, condition) for condition in op.match_conditions or ())
            and next(namespace.search(None, {}, 1), None)
        }
        return sorted(names)[op.offset : op.offset + op.limit]
