"""Turns a SmolLM2-style safetensors checkpoint into a quantised GGUF file, without PyTorch."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray

CONFIG, TOKENIZER, TOKENIZER_CONFIG = "config.json", "tokenizer.json", "tokenizer_config.json"
WEIGHTS = "model.safetensors"

# Smaller models are fast enough at 8 bits, and have the least accuracy to spare.
FOUR_BIT_FROM_PARAMETERS = 1_000_000_000

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class UnsupportedModelError(Exception):
    """The checkpoint is of a kind that would convert into gibberish."""


@dataclass(frozen=True)
class _Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    offset: int

    def read(self, path: Path) -> NDArray[np.float32]:
        values = np.fromfile(path, _STORED_AS[self.dtype], math.prod(self.shape), offset=self.offset)
        if self.dtype == "BF16":
            # NumPy has no bfloat16, which is the upper half of a float32.
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(self.shape)


def check_supported(files: Mapping[str, Path]) -> None:
    """Needs only the small files, so it can run before the weights are downloaded."""
    config, tokenizer = _json(files[CONFIG]), _json(files[TOKENIZER])
    splitters = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    if (
        config.get("model_type") != "llama"
        or config.get("rope_scaling")
        or splitters != ["Digits", "ByteLevel"]
        or not _json(files[TOKENIZER_CONFIG]).get("chat_template")
    ):
        raise UnsupportedModelError(
            "only SmolLM2-style chat models can be converted; name a GGUF file as owner/repo:file.gguf"
        )


def convert(files: Mapping[str, Path], target: Path, report: Callable[[float], None]) -> None:
    """Write `target` one tensor at a time, so that the whole model is never in memory."""
    config = _json(files[CONFIG])
    tensors = _list_tensors(files[WEIGHTS])
    parameters = sum(math.prod(tensor.shape) for tensor in tensors)
    four_bit = parameters >= FOUR_BIT_FROM_PARAMETERS

    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0 if four_bit else gguf.LlamaFileType.MOSTLY_Q8_0)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, _json(files[TOKENIZER]), _json(files[TOKENIZER_CONFIG]))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None or tensor.dtype not in _STORED_AS:
            raise UnsupportedModelError(f"cannot convert the tensor {tensor.name}")
        precision = _precision(tensor, four_bit)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, precision)
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), math.prod(shape), precision)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    done = 0
    for tensor in tensors:
        values = tensor.read(files[WEIGHTS])
        if ".q_proj." in tensor.name:
            values = _interleave_rotary_halves(values, config["num_attention_heads"])
        elif ".k_proj." in tensor.name:
            values = _interleave_rotary_halves(values, config["num_key_value_heads"])
        writer.write_tensor_data(gguf.quantize(values, _precision(tensor, four_bit)))
        done += values.size
        report(done / parameters)
    writer.close()


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _list_tensors(path: Path) -> list[_Tensor]:
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    return [
        _Tensor(name, entry["dtype"], tuple(entry["shape"]), start + entry["data_offsets"][0])
        for name, entry in header.items()
        if name != "__metadata__"
    ]


def _precision(tensor: _Tensor, four_bit: bool) -> Precision:
    if len(tensor.shape) == 1:
        return Precision.F32
    # The embedding table also scores the next token, so its errors reach the reply directly.
    return Precision.Q4_0 if four_bit and ".layers." in tensor.name else Precision.Q8_0


def _interleave_rotary_halves(values: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    rows = np.arange(len(values)).reshape(heads, 2, -1)
    return values[rows.transpose(0, 2, 1).ravel()]


def _describe_network(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: Any, tokenizer: Any, options: Any) -> None:
    tokens = {index: text for text, index in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(tokens, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    ids = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(index, f"[unused {index}]") for index in ids])
    writer.add_token_types([kinds.get(index, gguf.TokenType.UNUSED) for index in ids])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(options["chat_template"])
