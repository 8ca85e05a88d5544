"""Shortens text to a number of tokens."""

from collections.abc import Callable

from meno.search.pieces import prose_of

Counter = Callable[[str], int]

# Real text averages 2 to 5. The bound spares counting a huge paste.
_MOST_CHARS_PER_TOKEN = 12
_GAP = "\n[… left out …]\n"


def _longest(cut: Callable[[int], str], most_chars: int, tokens: int, count: Counter) -> str:
    low, high = 0, min(most_chars, tokens * _MOST_CHARS_PER_TOKEN)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if count(cut(middle)) <= tokens else (low, middle - 1)
    return cut(low)


def fits(text: str, tokens: int, count: Counter) -> bool:
    return len(text) <= tokens * _MOST_CHARS_PER_TOKEN and count(text) <= tokens


def opening(text: str, tokens: int, count: Counter) -> str:
    if fits(text, tokens, count):
        return text
    return _longest(lambda chars: text[:chars].rstrip() + " …" if chars else "", len(text), tokens, count)


def both_ends(text: str, tokens: int, count: Counter) -> str:
    """The start and the end, and what room allows of the learner's own sentences between them."""
    if fits(text, tokens, count):
        return text
    sentences = prose_of(text).splitlines()

    def cut(chars: int) -> str:
        head, tail = text[: chars // 2], text[len(text) - chars // 2 :]
        lost = "\n".join(line for line in sentences if line not in head and line not in tail)
        return _GAP.join([head, lost, tail] if 0 < len(lost) <= chars else [head, tail])

    return _longest(cut, len(text), tokens, count)
