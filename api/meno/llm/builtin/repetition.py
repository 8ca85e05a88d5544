"""Notices when a small model has begun to repeat itself."""

import re

# Three copies of at least 80 characters. A shorter loop shows as a multiple of itself.
_THREE_COPIES = re.compile(r"(.{80,500}?)\1{2}", re.DOTALL)


def ends_in_a_loop(reply: str) -> bool:
    match = _THREE_COPIES.match(reply[::-1])
    # A grid of zeros in a code example repeats too.
    return match is not None and any(character.isalpha() for character in match[1])
