"""What is known of the servers and models that speak OpenAI's format, going by their address and name."""

import re
from urllib.parse import urlsplit

_OPENAI_WITHOUT_SIGHT = re.compile(r"gpt-3|gpt-4(?:$|-(?!turbo))|gpt-oss|o[13]-mini|o1-preview")
# Families of which every chat model sees, by OpenRouter's prefixes and on their makers' own hosts.
_SEEING_FAMILIES = ("openai/", "anthropic/claude", "google/gemini")
_FAMILY_OF_HOST = {
    "api.openai.com": "openai/",
    "api.anthropic.com": "anthropic/",
    "generativelanguage.googleapis.com": "google/",
    "openrouter.ai": "",
}


def _host(base_url: str | None) -> str:
    """With no address, the server is OpenAI's own. Its regional hosts, such as eu., count as that too."""
    host = urlsplit(base_url).hostname or "" if base_url else "api.openai.com"
    return "api.openai.com" if host.endswith(".api.openai.com") else host


def sees_pictures(base_url: str | None, model: str) -> bool:
    """An unknown server may drop a picture without a word, so it is taken not to see."""
    family = _FAMILY_OF_HOST.get(_host(base_url))
    if family is None:
        return False
    name = family + model.lower().removeprefix("models/").removeprefix("ft:").removeprefix("~")
    return name.startswith(_SEEING_FAMILIES) and not _OPENAI_WITHOUT_SIGHT.match(name.removeprefix("openai/"))
