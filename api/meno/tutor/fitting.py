"""Shortens text to a number of tokens."""

from collections.abc import Callable

from meno.search.pieces import prose_of

Counter = Callable[[str], int]

# Real text averages 2 to 5. The bound spares counting a huge paste.
_MOST_CHARS_PER_TOKEN = 12
GAP = "\n[… left out …]\n"


def longest(cut: Callable[[int], str], most: int, tokens: int, count: Counter) -> str:
    """The largest cut that fits, of up to `most` characters or lines."""
    low, high = 0, min(most, tokens * _MOST_CHARS_PER_TOKEN)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(cut(middle), tokens, count) else (low, middle - 1)
    return cut(low)


def fits(text: str, tokens: int, count: Counter) -> bool:
    return len(text) <= tokens * _MOST_CHARS_PER_TOKEN and count(text) <= tokens


def opening(text: str, tokens: int, count: Counter) -> str:
    if fits(text, tokens, count):
        return text
    return longest(lambda chars: text[:chars].rstrip() + " …" if chars else "", len(text), tokens, count)


def both_ends(text: str, tokens: int, count: Counter) -> str:
    """The start and the end, and what room allows of the learner's own sentences between them."""
    if fits(text, tokens, count):
        return text
    sentences = prose_of(text).splitlines()

    def cut(chars: int) -> str:
        head, tail = text[: chars // 2], text[len(text) - chars // 2 :]
        lost = "\n".join(line for line in sentences if line not in head and line not in tail)
        return GAP.join([head, lost, tail] if 0 < len(lost) <= chars else [head, tail])

    return longest(cut, len(text), tokens, count)
