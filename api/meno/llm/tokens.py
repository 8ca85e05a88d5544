"""Token budgets, and token counts for models whose tokenizer is not at hand."""

import math
import re
from collections import Counter

from meno.llm.protocol import Budget, Picture
from meno.settings.models import ModelSettings

# What byte-pair tokenizers split on: words and the humps of camelCase, indentation, and single characters.
_PIECES = re.compile(r" ?[A-Z]?[a-z]+| {2,}| ?[!-/:-@\[-`{-~]|.", re.DOTALL)
# English words average more letters a token; Finnish and German ones about this many.
LETTERS_PER_TOKEN = 3.5
# Claude's and Qwen's models take a token for each square of this side, and OpenAI's about as many.
PATCH_PIXELS = 28
# Some models charge a flat amount, however small the picture is: Gemma 256.
LEAST_PICTURE_TOKENS = 260


def estimate_tokens(text: str) -> int:
    """High for prose and code. Other scripts count a token a byte, which no tokenizer exceeds."""
    sizes = Counter(map(len, _PIECES.findall(text)))
    tokens = sum(times * math.ceil(max(size - 1, 1) / LETTERS_PER_TOKEN) for size, times in sizes.items())
    # A character outside ASCII is a piece of its own, so only its further bytes are left to count.
    return tokens + len(text.encode(errors="replace")) - len(text)


def picture_tokens(picture: Picture) -> int:
    """An estimate from its size alone."""
    patches = math.ceil(picture.width / PATCH_PIXELS) * math.ceil(picture.height / PATCH_PIXELS)
    return max(patches, LEAST_PICTURE_TOKENS)


def choose_budget(default: Budget, settings: ModelSettings, *, takes_cache_points: bool = False) -> Budget:
    prompt = settings.llm_prompt_tokens or default.prompt
    memories = settings.llm_memory_tokens
    if memories is None:
        memories = default.memories * prompt // default.prompt
    # The instructions and the question need the other half.
    memories, reply = min(memories, prompt // 2), settings.llm_reply_tokens or default.reply
    return Budget(prompt, memories, reply, pays_for_cache=takes_cache_points and settings.llm_prompt_cache)
