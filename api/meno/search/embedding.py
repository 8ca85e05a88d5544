"""Turns text into unit vectors, with ONNX Runtime or sentence-transformers."""

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, Protocol

import numpy as np

from meno.core.errors import SetupError
from meno.ledger.records import Vectors
from meno.search.once import once
from meno.settings import DEFAULT_EMBEDDING_MODEL, Settings

log = logging.getLogger(__name__)

ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# Pinned, so that a new upload cannot change what a question's vector means beside the stored ones.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_PYTORCH_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
Precision = Literal["int8", "fp32"]
_FILES: dict[Precision, str] = {"int8": "onnx/model_quantized.onnx", "fp32": "onnx/model.onnx"}
# What the model was trained to read; sentence-transformers cuts at the same length.
_MAX_TOKENS = 256
# More at once would only share the same cores, and each holds its own activations.
_AT_ONCE = min(4, os.cpu_count() or 1)


class Embedder(Protocol):
    # Stored with every vector. Both engines give the same vectors, and the same name, for one model.
    model: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit-length row for each text."""

    def knows(self, word: str) -> bool:
        """Whether it is one token, as common words are and their misspellings are not."""


@once
def vector_of(embedder: Embedder, text: str) -> Vectors:
    """For a text that a turn may need more than once."""
    vector: Vectors = embedder.embed([text])[0]
    return vector


def _cached(filename: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    # The first release fetched from `main`, and a machine that is offline may have nothing else.
    found = (try_to_load_from_cache(ONNX_REPOSITORY, filename, revision=name) for name in (_REVISION, "main"))
    return next((path for path in found if isinstance(path, str)), None)


def _fetch(filename: str) -> str:
    from huggingface_hub import hf_hub_download

    if cached := _cached(filename):
        return cached
    log.info("Downloading %s of the embedding model %s", filename, ONNX_REPOSITORY)
    try:
        return hf_hub_download(ONNX_REPOSITORY, filename, revision=_REVISION)
    except Exception as error:
        raise SetupError(
            f"The embedding model {ONNX_REPOSITORY} could not be downloaded ({type(error).__name__}). "
            "The first start needs to reach huggingface.co."
        ) from error


def _weights(wanted: Precision) -> tuple[Precision, str]:
    """An installation that has only the fp32 file, and cannot download the other, runs on that."""
    try:
        return wanted, _fetch(_FILES[wanted])
    except SetupError as error:
        if (exact := _cached(_FILES["fp32"])) is None:
            raise
        log.warning(
            "The int8 embedding model could not be downloaded (%s), so the slower fp32 one is used. "
            "Run `meno prepare` with a network, or set MENO_EMBEDDING_PRECISION=fp32.",
            type(error.__cause__).__name__,
        )
        return "fp32", exact


class OnnxEmbedder:
    """The default model without PyTorch: a third of the memory, and a second to start."""

    model = DEFAULT_EMBEDDING_MODEL

    def __init__(self, precision: Precision = "int8") -> None:
        """The vectors of both precisions are near enough to be compared, so they have one name."""
        # Otherwise its import starts a thread that reports to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # Requests run side by side, and idle pool threads would spin on the chat model's cores.
        options.intra_op_num_threads = 1
        # The arena keeps about 6 MB for each text at once. Without it, fresh pages are a quarter of the time.
        options.enable_cpu_mem_arena = True
        # A pattern is kept for each length of text, and would have the arena grow by a block for each.
        options.enable_mem_pattern = False
        self.precision, path = _weights(precision)
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._turns = threading.Semaphore(_AT_ONCE)

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        with self._turns:
            pooled: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return pooled / np.linalg.norm(pooled)

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One at a time: no padding is computed, and a long import lets chats in between its texts.
        return np.stack([self._embed_one(text) for text in texts])

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None


class SentenceTransformerEmbedder:
    def __init__(self, model: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise SetupError(
                f"The embedding model {model} needs sentence-transformers. "
                "Install it with: pip install '.[sentence-transformers]'"
            ) from error
        self.model = model
        load = partial(SentenceTransformer, model, device="cpu")
        pinned = _PYTORCH_REVISION if model == DEFAULT_EMBEDDING_MODEL else None
        try:
            # As in `_cached`, what an earlier release fetched will do.
            for revision in dict.fromkeys((pinned, None)):
                with suppress(OSError, ValueError):
                    self._encoder = load(revision=revision, local_files_only=True)
                    break
            else:
                self._encoder = load(revision=pinned)
        except Exception as error:
            raise SetupError(
                f"MENO_EMBEDDING_MODEL: {model} could not be loaded ({type(error).__name__}). "
                "Name a sentence-transformers model on huggingface.co, or a folder that holds one."
            ) from error
        # Its tokenizer is reconfigured on every call, which two threads cannot do at once.
        self._turn = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._turn:
            rows = self._encoder.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(rows, dtype=np.float32)

    def knows(self, word: str) -> bool:
        with self._turn:
            return len(self._encoder.tokenizer.tokenize(word)) == 1


def open_embedder(settings: Settings) -> Embedder:
    is_default = settings.embedding_model in (DEFAULT_EMBEDDING_MODEL, "all-MiniLM-L6-v2")
    if is_default and settings.embedding_engine != "sentence-transformers":
        return OnnxEmbedder(settings.embedding_precision)
    if settings.embedding_engine == "onnx":
        raise SetupError("MENO_EMBEDDING_ENGINE: onnx runs only the default model. Unset it.")
    return SentenceTransformerEmbedder(DEFAULT_EMBEDDING_MODEL if is_default else settings.embedding_model)
