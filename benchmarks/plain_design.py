"""The baseline: sentence-transformers on PyTorch, and one Chroma collection with a three-way filter."""

from pathlib import Path

import chromadb
import numpy as np
from sentence_transformers import SentenceTransformer

from meno.ledger.records import Encoding, Exchange
from meno.settings import DEFAULT_EMBEDDING_MODEL


class PlainDesign:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._model = SentenceTransformer(DEFAULT_EMBEDDING_MODEL, device="cpu")
        self._model.encode("warm up")
        self._open()

    def _open(self) -> None:
        self._client = chromadb.PersistentClient(self._directory)
        self._collection = self._client.get_or_create_collection(
            "conversation_memories", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        )

    def reopen(self) -> None:
        self._client.close()
        self._open()

    def add(self, learner: str, drawn: list[tuple[Exchange, Encoding]]) -> None:
        self._collection.add(
            ids=[exchange.id for exchange, _ in drawn],
            embeddings=np.stack([encoding.vectors[0] for _, encoding in drawn]),
            documents=[exchange.question for exchange, _ in drawn],
            metadatas=[
                {"user_id": learner, "agent_type": e.agent_type, "language": e.language, "response": e.answer}
                for e, _ in drawn
            ],
        )

    def search(self, learner: str, text: str) -> object:
        where = {"$and": [{"user_id": learner}, {"agent_type": "normal"}, {"language": "python"}]}
        return self._collection.query(self._model.encode(text), n_results=5, where=where)
