"""Turns a SmolLM2 or SmolLM3 safetensors checkpoint into a quantised GGUF file, without PyTorch."""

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
# Lists the files of a checkpoint whose weights are split.
WEIGHTS_INDEX = "model.safetensors.index.json"
# Newer checkpoints keep their template here, and not in the tokenizer's configuration.
TEMPLATE = "chat_template.jinja"

# Smaller models are fast enough at 8 bits, and have the least accuracy to spare.
FOUR_BIT_FROM_PARAMETERS = 1_000_000_000

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
# Read whole, SmolLM3's embedding table would take a gigabyte for each working copy.
_ROWS_AT_ONCE = 8192


class UnsupportedModelError(Exception):
    """The checkpoint is of a kind that would convert into gibberish."""


@dataclass(frozen=True)
class _Family:
    architecture: gguf.MODEL_ARCH
    # The steps that split text into words, and llama.cpp's name for them.
    splitters: tuple[str, ...]
    pre_tokenizer: str


# By `model_type`.
_FAMILIES = {
    "llama": _Family(gguf.MODEL_ARCH.LLAMA, ("Digits", "ByteLevel"), "smollm"),
    "smollm3": _Family(gguf.MODEL_ARCH.SMOLLM3, ("Split", "ByteLevel"), "smaug-bpe"),
}
# llama.cpp assumes that every fourth layer of SmolLM3 does without positions.
_NO_ROPE_INTERVAL = 4


@dataclass(frozen=True)
class _Tensor:
    path: Path
    name: str
    dtype: str
    shape: tuple[int, ...]
    offset: int

    def read(self, first_row: int, rows: int) -> NDArray[np.float32]:
        stored, width = np.dtype(_STORED_AS[self.dtype]), math.prod(self.shape[1:])
        rows = min(rows, self.shape[0] - first_row)
        start = self.offset + first_row * width * stored.itemsize
        values = np.fromfile(self.path, stored, rows * width, offset=start)
        if self.dtype == "BF16":
            # NumPy has no bfloat16, which is the upper half of a float32.
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(rows, *self.shape[1:])


def check_supported(files: Mapping[str, Path]) -> None:
    """Needs only the small files, so it can run before the weights are downloaded."""
    config, tokenizer = _json(files[CONFIG]), _json(files[TOKENIZER])
    splitters = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    family = _FAMILIES.get(config.get("model_type"))
    if (
        family is None
        or config.get("rope_scaling")
        or config.get("no_rope_layer_interval", _NO_ROPE_INTERVAL) != _NO_ROPE_INTERVAL
        or tuple(splitters) != family.splitters
        or not _template(files)
    ):
        raise UnsupportedModelError(
            "only SmolLM2-style and SmolLM3 chat models can be converted; "
            "name a GGUF file as owner/repo:file.gguf"
        )


def weight_files(files: Mapping[str, Path]) -> list[str]:
    if WEIGHTS_INDEX not in files:
        return [WEIGHTS]
    names = sorted(set(_json(files[WEIGHTS_INDEX])["weight_map"].values()))
    if any(Path(name).name != name for name in names):
        raise UnsupportedModelError("its weights are not in the top folder of its repository")
    return names


def convert(files: Mapping[str, Path], target: Path, report: Callable[[float], None]) -> None:
    """Write `target` one tensor at a time, so that the whole model is never in memory."""
    config = _json(files[CONFIG])
    family = _FAMILIES[config["model_type"]]
    tensors = [tensor for name in weight_files(files) for tensor in _list_tensors(files[name])]
    parameters = sum(math.prod(tensor.shape) for tensor in tensors)
    four_bit = parameters >= FOUR_BIT_FROM_PARAMETERS

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[family.architecture])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0 if four_bit else gguf.LlamaFileType.MOSTLY_Q8_0)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, _json(files[TOKENIZER]), family)
    writer.add_chat_template(_template(files))
    names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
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
        starts, precision = range(0, tensor.shape[0], _ROWS_AT_ONCE), _precision(tensor, four_bit)
        values = np.concatenate([gguf.quantize(tensor.read(at, _ROWS_AT_ONCE), precision) for at in starts])
        if ".q_proj." in tensor.name:
            values = _interleave_rotary_halves(values, config["num_attention_heads"])
        elif ".k_proj." in tensor.name:
            values = _interleave_rotary_halves(values, config["num_key_value_heads"])
        writer.write_tensor_data(values)
        done += math.prod(tensor.shape)
        report(done / parameters)
    writer.close()


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _template(files: Mapping[str, Path]) -> Any:
    if TEMPLATE in files:
        return files[TEMPLATE].read_text(encoding="utf-8")
    return _json(files[TOKENIZER_CONFIG]).get("chat_template")


def _list_tensors(path: Path) -> list[_Tensor]:
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    return [
        _Tensor(path, name, entry["dtype"], tuple(entry["shape"]), start + entry["data_offsets"][0])
        for name, entry in header.items()
        if name != "__metadata__"
    ]


def _precision(tensor: _Tensor, four_bit: bool) -> Precision:
    if len(tensor.shape) == 1:
        return Precision.F32
    # The embedding table also scores the next token, so its errors reach the reply directly.
    return Precision.Q4_0 if four_bit and ".layers." in tensor.name else Precision.Q8_0


def _interleave_rotary_halves(values: NDArray[Any], heads: int) -> NDArray[Any]:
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


def _describe_tokenizer(writer: gguf.GGUFWriter, config: Any, tokenizer: Any, family: _Family) -> None:
    tokens = {index: text for text, index in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(tokens, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    ids = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list([tokens.get(index, f"[unused {index}]") for index in ids])
    writer.add_token_types([kinds.get(index, gguf.TokenType.UNUSED) for index in ids])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
