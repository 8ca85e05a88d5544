import numpy as np
import pytest

from meno.core.errors import SetupError
from meno.search.embedding import open_embedder
from meno.settings import Settings

TEXTS = [
    "How do I reverse a list?",
    "¿Qué es una función?",
    "リストを並べ替える",
    "def f(x):\n    return x\n" * 200,
    "?",
]


def test_both_engines_give_the_same_vectors_under_one_name(embedder):
    reference = open_embedder(Settings(_env_file=None, embedding_engine="sentence-transformers"))
    assert reference.model == embedder.model
    assert np.sum(reference.embed(TEXTS) * embedder.embed(TEXTS), axis=1) == pytest.approx(1, abs=1e-4)


def test_onnx_is_refused_for_another_model():
    with pytest.raises(SetupError, match="MENO_EMBEDDING_ENGINE"):
        open_embedder(Settings(_env_file=None, embedding_engine="onnx", embedding_model="a/b"))
