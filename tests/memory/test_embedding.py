import numpy as np
import pytest
from huggingface_hub import constants

from meno.core.errors import SetupError
from meno.search import embedding
from meno.search.embedding import ONNX_REPOSITORY, open_embedder
from meno.settings import Settings

TEXTS = [
    "How do I reverse a list?",
    "¿Qué es una función?",
    "リストを並べ替える",
    "def f(x):\n    return x\n" * 200,
    "?",
]


@pytest.fixture(scope="module")
def exact():
    return open_embedder(Settings(_env_file=None, embedding_precision="fp32"))


def cosines(one, other):
    return np.sum(one.embed(TEXTS) * other.embed(TEXTS), axis=1)


def test_both_engines_give_the_same_vectors_under_one_name(exact):
    reference = open_embedder(Settings(_env_file=None, embedding_engine="sentence-transformers"))
    assert reference.model == exact.model
    assert cosines(reference, exact) == pytest.approx(1, abs=1e-4)


def test_the_default_is_int8_and_its_vectors_can_stand_beside_stored_ones(exact):
    default = open_embedder(Settings(_env_file=None))
    assert (default.precision, exact.precision, default.model) == ("int8", "fp32", exact.model)
    assert cosines(default, exact).min() > 0.95


def test_an_offline_installation_with_only_the_fp32_file_starts_and_says_so(
    exact, tmp_path, monkeypatch, caplog
):
    repository = tmp_path / f"models--{ONNX_REPOSITORY.replace('/', '--')}"
    (repository / "snapshots/older/onnx").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("older")
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (repository / "snapshots/older" / name).symlink_to(embedding._cached(name))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert open_embedder(Settings(_env_file=None)).precision == "fp32"
    assert "meno prepare" in caplog.text
    (repository / "snapshots/older/onnx/model.onnx").unlink()
    with pytest.raises(SetupError, match="could not be downloaded"):
        open_embedder(Settings(_env_file=None))


def test_onnx_is_refused_for_another_model():
    with pytest.raises(SetupError, match="MENO_EMBEDDING_ENGINE"):
        open_embedder(Settings(_env_file=None, embedding_engine="onnx", embedding_model="a/b"))
