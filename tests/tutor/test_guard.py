import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.tutor.guard import WITHHELD, StrictGuard

BLOCKS = [
    "```python\nSECRET\n```",
    "~~~\nSECRET\n~~~",
    "````\n```\nSECRET\n```\nSECRET\n````",
    "1. Like so:\n   ```js\n   SECRET\n   ```",
    "> ```\n> SECRET\n> ```",
    "Here: ```SECRET```",
    "\n    SECRET\n\tSECRET",
    "\n-     SECRET",
    "\r\r    SECRET",
    "```\nSECRET\n    ```\nSECRET\n```",
    "<pre><code>\nSECRET\n</code></pre>",
]


def guarded(text, size):
    guard = StrictGuard()
    return "".join(guard.feed(text[i : i + size]) for i in range(0, len(text), size)) + guard.finish()


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("size", [1, 2, 5, 1000])
def test_a_code_block_is_withheld_and_the_words_around_it_stay(block, size):
    shown = guarded(f"Look.\n{block}\nWhat now?", size)
    assert "SECRET" not in shown
    assert shown.startswith("Look.") and shown.endswith("What now?") and shown.count(WITHHELD) == 1


def test_an_unclosed_block_is_withheld_to_the_end():
    assert "SECRET" not in guarded("Try\n```\nSECRET", 3)


@given(st.integers(1, 30))
def test_a_hint_passes_unchanged(size):
    hint = "Look at `range`.\n\n1. Is 2 < 3?\n    - What does ~5 give?\n\nTry it."
    hint += "\n1. Look at the loop.\n    What is i?\nPut code between ``` marks. Python shows ~~~^^^ there."
    assert guarded(hint, size) == hint
