"""Has the real MiniLM embed each text once in a run, whichever worker or forked server needs it first."""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

import numpy as np

from meno.search.embedding import OnnxEmbedder

# Names the run's folder to its workers and their servers.
FOLDER = "TEST_VECTORS"


def embed_once(patch):
    if FOLDER not in os.environ:
        return
    folder, embed = Path(os.environ[FOLDER]), OnnxEmbedder._embed_one

    def remembered(embedder, text):
        kept = (
            folder / hashlib.sha256(f"{embedder.precision} {text}".encode(errors="surrogatepass")).hexdigest()
        )
        with suppress(FileNotFoundError):
            return np.frombuffer(kept.read_bytes(), np.float32)
        vector = embed(embedder, text)
        # Some tests take away a server's right to write.
        with suppress(OSError):
            (partial := folder / secrets.token_hex()).write_bytes(vector.tobytes())
            partial.replace(kept)
        return vector

    patch(OnnxEmbedder, "_embed_one", remembered)
