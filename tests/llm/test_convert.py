"""A checkpoint laid out as SmolLM3's is, with a few numbers for weights."""

import json

import gguf
import numpy as np
import pytest

from meno.llm.builtin import convert

CONFIG = {
    "model_type": "smollm3",
    "vocab_size": 4,
    "max_position_embeddings": 64,
    "num_hidden_layers": 1,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "rms_norm_eps": 1e-6,
    "rope_theta": 5e6,
    "bos_token_id": 3,
    "eos_token_id": 3,
}
TOKENIZER = {
    "pre_tokenizer": {"pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]},
    "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]},
    "added_tokens": [{"id": 3, "content": "<|im_end|>", "special": True}],
}
EMBEDDINGS, NORM = np.arange(128, dtype="<f4").reshape(4, 32), np.ones(32, "<f4")


def safetensors(name, values):
    header = json.dumps({name: {"dtype": "F32", "shape": values.shape, "data_offsets": [0, values.nbytes]}})
    return len(header).to_bytes(8, "little") + header.encode() + values.tobytes()


def checkpoint(folder, second="2.safetensors", **config):
    places = {"model.embed_tokens.weight": "1.safetensors", "model.norm.weight": second}
    contents = {
        convert.CONFIG: json.dumps(CONFIG | config).encode(),
        convert.TOKENIZER: json.dumps(TOKENIZER).encode(),
        convert.TOKENIZER_CONFIG: b"{}",
        convert.TEMPLATE: b"{{ messages }}",
        convert.WEIGHTS_INDEX: json.dumps({"weight_map": places}).encode(),
        "1.safetensors": safetensors("model.embed_tokens.weight", EMBEDDINGS),
        "2.safetensors": safetensors("model.norm.weight", NORM),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return {name: folder / name for name in contents}


def test_split_weights_and_a_template_of_its_own_become_one_file(tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "_ROWS_AT_ONCE", 3)
    convert.check_supported(files := checkpoint(tmp_path))
    convert.convert(files, tmp_path / "model.gguf", lambda _: None)
    written = gguf.GGUFReader(tmp_path / "model.gguf")
    names = ("general.architecture", "tokenizer.ggml.pre", "tokenizer.chat_template")
    assert [written.fields[name].contents() for name in names] == ["smollm3", "smaug-bpe", "{{ messages }}"]
    tensors = {found.name: gguf.dequantize(found.data, found.tensor_type) for found in written.tensors}
    assert np.allclose(tensors["token_embd.weight"], EMBEDDINGS, atol=0.6)
    assert np.array_equal(tensors["output_norm.weight"], NORM)


def test_what_would_convert_wrongly_or_lies_in_another_folder_is_refused(tmp_path):
    with pytest.raises(convert.UnsupportedModelError, match="can be converted"):
        convert.check_supported(checkpoint(tmp_path, no_rope_layer_interval=2))
    with pytest.raises(convert.UnsupportedModelError, match="top folder"):
        convert.weight_files(checkpoint(tmp_path, second="../2.safetensors"))
