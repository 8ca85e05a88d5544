import pytest

from meno.llm.builtin.repetition import ends_in_a_loop


@pytest.mark.parametrize("loop", ["very " * 60, "Check the index of the list, and then run it again.\n" * 6])
def test_a_reply_that_keeps_repeating_is_a_loop(loop):
    assert ends_in_a_loop(f"Here is why. {loop}{loop[:7]}")


CODE = "def total(rows):\n    return sum(row['price'] * row['quantity'] for row in rows if row['paid'])\n"


@pytest.mark.parametrize("reply", ["", CODE * 2, "board = [\n" + "    [0, 0, 0, 0, 0, 0, 0, 0, 0],\n" * 9])
def test_code_shown_twice_or_a_grid_is_not(reply):
    assert not ends_in_a_loop(reply)
