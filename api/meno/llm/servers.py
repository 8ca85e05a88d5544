"""What is known of the servers and models that speak OpenAI's format, going by their address and name.

With no address, the server is OpenAI's own.
"""

import re
from urllib.parse import urlsplit

_OPENAI = "api.openai.com"
# What makes a model's name on each host into its name on OpenRouter, which begins with its maker.
_MAKER_OF_HOST = {_OPENAI: "openai/", "generativelanguage.googleapis.com": "google/", "openrouter.ai": ""}
_SEEING = ("openai/", "anthropic/claude", "google/gemini")
_NOT_SEEING = re.compile(r"openai/(?:gpt-3|gpt-4(?:$|-(?!turbo))|gpt-oss|o[13]-mini|o1-preview)")
_GPT_VERSION = re.compile(r"openai/gpt-(\d+)(?:\.(\d+))?")
_FIRST_WITH_CACHE_POINTS = (5, 6)

_OLLAMA_PORT = 11434
# In each chunk of its replies, wherever it listens.
OLLAMA_FINGERPRINT = "fp_ollama"


def _host(base_url: str | None) -> str:
    host = (urlsplit(base_url).hostname or "") if base_url else _OPENAI
    # Its regional hosts, such as eu.
    return _OPENAI if host.endswith(f".{_OPENAI}") else host


def _known_as(base_url: str | None, model: str) -> str:
    """Empty on an unknown server, where a name may stand for any model."""
    maker = _MAKER_OF_HOST.get(_host(base_url))
    return "" if maker is None else maker + re.sub(r"^(?:models/|ft:|~)", "", model.lower())


def is_openai(base_url: str | None) -> bool:
    return _host(base_url) == _OPENAI


def is_ollama(base_url: str | None) -> bool:
    return urlsplit(base_url or "").port == _OLLAMA_PORT or "ollama" in _host(base_url)


def sees_pictures(base_url: str | None, model: str) -> bool:
    """An unknown server may drop a picture without a word, so it is taken not to see."""
    name = _known_as(base_url, model)
    return name.startswith(_SEEING) and not _NOT_SEEING.match(name)


def takes_cache_points(base_url: str | None, model: str) -> bool:
    """Older models of OpenAI's cache by themselves, at no charge."""
    version = _GPT_VERSION.match(_known_as(base_url, model))
    return version is not None and (int(version[1]), int(version[2] or 0)) >= _FIRST_WITH_CACHE_POINTS


def ollama_options(model: str) -> dict[str, object]:
    """Left to itself it samples at 1.0, which garbles copied code, and thinks the reply's tokens away."""
    # The thinking of gpt-oss cannot be switched off.
    return {"temperature": 0.3, "reasoning_effort": "low" if "gpt-oss" in model else "none"}
