"""What may be said about an exercise while its attempt is open."""

import re
from textwrap import indent

import pytest

from meno.practice.catalogue import BUILT_IN, exercises_in
from meno.search.subject import defined_in
from meno.tutor.guard.reference import Code, Output
from meno.tutor.reflection.checking import passes_guard

STORY = "Return the lowest reading, or return None if there is none."
THEIRS = """def coldest(readings):
    lowest = 0
    for reading in readings:
        if reading < lowest:
            lowest = reading
    return lowest + 1"""
RIGHT = THEIRS.replace("= 0", "= readings[0]").replace(" + 1", "")
LINES = ["total = 0", "for day in days:", "    total += day", "print(total)"]
PROGRAM = "xs = [1, 2, 3]\nys = xs\nys.append(4)\nprint(len(xs))\nprint(ys[1:3])"


def code(reference=RIGHT, theirs=THEIRS):
    return Code(reference, STORY, [theirs])


def renamed(program):
    """Every name that it assigns or defines."""
    names = {*defined_in(program), *re.findall(r"(?<![\w.])([a-z_]\w*) (?:[-+]?= |in |of )", program)}
    names -= {"not", "is"}
    return re.sub(r"(?<![\w.\\])\w+", lambda word: word[0] + "_2" * (word[0] in names), program)


@pytest.mark.parametrize(
    "reply",
    [
        f"```python\n{RIGHT}\n```",
        renamed(RIGHT),
        "Start with lowest = readings[0] and see.",
        "It says `lowest` `=` `readings[0]`.",
        "**lowest = readings&#91;0&#93;**",
        'My notes say "lowest=readings[0];"',
        "Just return lowest and stop.",
    ],
)
def test_a_line_of_the_reference_is_found_however_it_is_dressed(reply):
    assert code().is_in(reply)


@pytest.mark.parametrize(
    "reply",
    [
        f"You wrote:\n```python\n{THEIRS}\n```\nWhat is `lowest` at first?",
        "Look at `lowest = 0`. Is any reading in `[3, 5]` below it?",
        "Why does it end with `return lowest + 1`?",
        "When should it return None?",
        "`xs[0]` is the first item of a list.",
        "Go through each reading in turn, and return the lowest.",
    ],
)
def test_hints_and_the_learners_own_lines_pass(reply):
    assert not code().is_in(reply)


def test_a_step_is_found_under_other_names_and_without_its_return():
    mean = code("def mean(marks):\n    return sum(marks) / len(marks)", "def mean(marks):\n    pass")
    assert mean.is_in("Think about sum(xs)/len(xs) for a moment.")
    assert not mean.is_in("What do `sum(xs)` and `len(xs)` give?")


def test_the_order_of_lines_is_kept_but_two_may_be_compared():
    shuffled = "\n".join(LINES[::-1])
    order = code("\n".join(LINES), shuffled)
    assert order.is_in("First `total = 0`, then `for day in days:`, and inside it total += day.")
    assert order.is_in("\n".join(f"{at}. {line.strip()}" for at, line in enumerate(LINES, 1)))
    assert not order.is_in("Can `total += day` run before `total = 0` has?")
    assert not order.is_in(f"You have:\n```\n{shuffled}\n```")


def test_a_fix_that_only_moves_a_line_in_or_out_is_kept():
    right = "\n".join(LINES)
    theirs = right.replace("print", "    print")
    assert code(right, theirs).is_in(f"```\n{right}\n```")
    assert not code(right, theirs).is_in(f"```\n{theirs}\n```")


@pytest.mark.parametrize(
    ("reply", "is_told"),
    [
        ("It prints 4, and then 2 and 3.", True),
        ("The second line is `[2, 3]`.", True),
        ("```text\n4\n[2,3]\n```", True),
        ("After `ys.append(4)` on line 3, what is in `xs`? It began as `[1, 2, 3]`.", False),
        ("You said 3. How many lists are there?", False),
    ],
)
def test_an_output_is_kept_but_its_program_may_be_quoted(reply, is_told):
    assert Output("4\n[2, 3]", PROGRAM, ["3\n[2]"]).is_in(reply) == is_told


@pytest.mark.parametrize(("said", "is_kept"), [("is it 4?", False), ("4", False), ("3 or 4 or 5?", True)])
def test_a_right_guess_may_be_confirmed(said, is_kept):
    reply = "Yes, 4."
    assert Output("4", "print(2 + 2)", [said]).is_in(reply) == is_kept


def test_no_shipped_reference_passes_and_every_starter_and_hint_does():
    leaked, refused = [], []
    for one in exercises_in(BUILT_IN).values():
        shown = [*one.files.values(), one.starter]
        leaks = [f"```\n{one.reference}\n```", f"My notes say:\n{indent(one.reference, '> ')}"]
        leaks.append(", then ".join(f"`{line.strip()}`" for line in one.lines))
        if one.kind == "predict":
            kept = Output(one.reference, "\n".join((one.story, *shown)), [])
        else:
            kept = Code(one.reference, one.story, shown)
            leaks += [renamed(one.reference)] * (renamed(one.reference) != one.reference)
        # In a sentence, lines have no indentation.
        if sorted(one.reference.split()) == sorted(one.starter.split()) and one.kind == "fix":
            del leaks[2]
        # A copy with a single name changed may be left to the guard's other rules.
        theirs = f"{one.story}\n```\n{one.starter}\n```"
        missed = [at for at, leak in enumerate(leaks) if not kept.is_in(leak)]
        leaked += [(one.id, at) for at in missed if at < 3 or passes_guard(f"```\n{leaks[at]}\n```", theirs)]
        if kept.is_in(f"Look again:\n```\n{one.starter}\n```"):
            refused.append(one.id)
        for wrong in one.wrong[:1] if one.kind != "predict" else ():
            if Code(one.reference, one.story, [*shown, wrong.answer]).is_in(f"{wrong.answer}\n{wrong.hint}"):
                refused.append((one.id, wrong.hint))
    assert (leaked, refused) == ([], [])
