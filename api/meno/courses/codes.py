"""Join codes: too long to guess, and easy to read out or copy from a slide."""

import re
import secrets
import unicodedata
from urllib.parse import unquote

from meno.accounts.secrets import CODE_ALPHABET

# Twelve characters of 31 are 59 bits.
_LENGTH, _GROUP = 12, 4
_LINK = "/JOIN/"


def _grouped(characters: str) -> str:
    return "-".join(characters[start : start + _GROUP] for start in range(0, len(characters), _GROUP))


def new_code() -> str:
    return _grouped("".join(secrets.choice(CODE_ALPHABET) for _ in range(_LENGTH)))


def read_code(given: str) -> str:
    """As it is stored, from a code in any case and spacing, or from any text that holds a join link."""
    # Mail programs wrap a link in one of their own, percent-encoded.
    _, link, rest = unicodedata.normalize("NFKC", unquote(given)).upper().rpartition(_LINK)
    characters = re.sub(r"[^A-Z0-9]", "", rest)
    return _grouped(characters[:_LENGTH] if link else characters)
