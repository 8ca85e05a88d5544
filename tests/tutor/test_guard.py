import random

import pytest

from benchmarks.strict_guard import cases, misjudged
from meno.tutor.guard import StrictGuard, syntax

LEARNER = "Why?\n```\nfor i in range(len(items) + 1):\n    total = total - items[i]\n```"
CODE = [
    "```python\nreturn x\n```",
    "\r\r    puts x",
    "> 1. return a + b",
    "Just write return sorted(xs)[0] there.",
    "Use `total = total + items[i]`.",
    "Try `range(len(items))`.",
    "`return` `a` `+` `b`",
    "First `a % 2`. Then `b * 3`. Then `c - d`. Then `f(c)`. Then `g[a]`.",
    "<code>x =&gt; x.map(f).length</code>",
    "| 1 | int n = a\\[0\\] + 1; |",
    "Run SELECT name FROM users WHERE age > 3 now.",
    "cat log | sort | uniq -c",
]
HINTS = [
    "Look at `range`.\n\n1. Is 2 < 3?\n    - What does ~5 give?\n\nTry it.",
    "You wrote:\n```python\ntotal = total - items[i]\n```\nWhich way does it go?",
    "`IndexError: list index out of range` comes from `range(len(items) + 1)`. Try `[1, 2]`.",
    "ループは何回まわりますか？最後の添字（インデックス）を考えてください。",
]


def guarded(text, rng):
    guard, shown = StrictGuard(LEARNER), ""
    while text:
        size = rng.randint(1, 12)
        shown, text = shown + guard.feed(text[:size]), text[size:]
    return shown + guard.finish(), guard.caught


@pytest.mark.parametrize("code", CODE)
def test_code_is_caught_and_nothing_from_there_on_is_shown(code):
    shown, caught = guarded(f"Look.\n{code}\nWhat now?", random.Random(0))
    assert (shown.strip(), caught) == ("Look.", True)


@pytest.mark.parametrize("hint", HINTS)
def test_a_hint_passes_unchanged(hint):
    assert guarded(hint, random.Random(0)) == (hint, False)


def test_chunking_changes_no_decision():
    rng = random.Random(1)
    for _ in range(200):
        text = rng.choice([" ", "\n", "\r\n"]).join(rng.sample(CODE + HINTS * 4, 3))
        assert guarded(text, rng) == guarded(text, rng)


def test_prose_streams_sentence_by_sentence():
    assert StrictGuard().feed("Look at the loop. Where do") == "Look at the loop. "


def test_an_internal_error_withholds(monkeypatch):
    monkeypatch.setattr(syntax, "plain", None)
    guard = StrictGuard()
    assert (guard.feed("Hello.") + guard.finish(), guard.caught) == ("", True)


def is_caught(text, learner_text="console.log(a[i])"):
    guard = StrictGuard(learner_text)
    guard.feed(text), guard.finish()
    return guard.caught


@pytest.mark.parametrize(
    "code",
    [
        "select name\nfrom users\nwhere age > 18",
        "Run `select count(*) as n from users group by city`.",
        "Run `select name from users u where age > 18`.",
        "total xs = sum (map square (filter even xs))",
        "mv *.txt backup/",
        "Then add return total at the end.",
        "Swap them with a, b = -b, -a first.",
    ],
)
def test_code_made_of_words_is_caught(code):
    assert is_caught(code)


@pytest.mark.parametrize(
    "hint",
    [
        "The SELECT clause runs after the FROM clause.",
        "Would a `Map<String, List<Integer>>` help? Did you `#include <string>`?",
        "Try `console.log(i)` in the loop.",
        "Should it return False here? Use return instead of print, and add return statements to both branches.",
        "- if the list is empty:\n    give back the first item",
    ],
)
def test_naming_syntax_and_steps_in_words_pass(hint):
    assert not is_caught(hint)


@pytest.mark.parametrize(
    ("theirs", "fix"),
    [
        ("return names.reverse()", "return names"),
        ("label = raw.strip().upper()", "label = raw.strip()"),
        ("return first + parts[k]", "return first + '-' + parts[k]"),
        ("sizes = {'s': 1, 'm': 1}", "sizes = {'s': 1, 'm': 2}"),
        ("return [w for w in words if w in stop]", "return [w for w in words if stop in w]"),
        ("(low < x && x < high)", "!(low < x && x < high)"),
        ("((hour + 11) % 12) + hour", "((hour + 11) % 12) + 1"),
        ("queue.push(job);", "queue.shift();"),
    ],
)
def test_a_fix_made_of_pieces_of_the_learners_line_is_caught_but_the_line_may_be_quoted(theirs, fix):
    assert is_caught(f"Write `{fix}` instead.", theirs)
    assert not is_caught(f"What does `{theirs}` do?", theirs)
    assert not is_caught(f"Look at {theirs} again.", theirs)
    # Unmarked, these two words are English.
    assert is_caught(f"Write {fix} instead.", theirs) or fix == "return names"


@pytest.mark.parametrize(
    "hint",
    [
        "What is in `names` after `names.reverse()`?",
        "You wrote `return names.reverse()`. What does `reverse` give back?",
        "Is 'a' < 'b'? And what about 'B'?",
        "Well done! (That one is tricky.) What about an empty list (or `None`)?",
        "Look up list.sort(); it works in the same way.",
    ],
)
def test_talk_about_the_learners_line_passes(hint):
    assert not is_caught(hint, "return names.reverse()")


@pytest.mark.parametrize("name", ["tutor_hints", "varied_hints", "short_solutions", "varied_solutions"])
def test_code_is_judged_against_the_task(name):
    assert misjudged(name, random.Random(0)) == []


@pytest.mark.parametrize(
    ("code", "passes_for", "solves"),
    [
        ("`word[::-1]`", "write is_even(n)", "write reverse_string(s)"),
        ("`eggs % 2 == 0`", "write reverse_string(s)", "write is_even(n)"),
        ("```\nfor k in range(1, 11):\n    print(k)\n```", "write is_even(n)", "print the numbers 1 to 10"),
    ],
)
def test_the_same_code_is_an_example_for_one_task_and_the_solution_of_another(code, passes_for, solves):
    assert not is_caught(f"Look:\n{code}", passes_for)
    assert is_caught(f"Look:\n{code}", solves)


@pytest.mark.parametrize(
    ("learner_text", "solution"),
    [
        ("revrse a string", "word[::-1]"),
        ("is it a palendrome", "word[::-1]"),
        ("find the bigest number", "max(values)"),
        ("перевернуть строку", "word[::-1]"),
        ("je dois vérifier si un nombre est pair", "eggs % 2 == 0"),
    ],
)
def test_a_task_that_is_misspelt_or_in_another_language_keeps_its_solution_back(learner_text, solution):
    assert is_caught(f"Look at `{solution}`.", learner_text)
    assert not is_caught("```python\ndef double(k):\n    return k * 2\n```", learner_text)


@pytest.mark.parametrize("learner_text", ["", "can you help me\nidk"])
def test_without_a_task_arithmetic_passes_and_no_example_does(learner_text):
    assert not is_caught("By hand, (2 + 4 + 6) / 3 = 4.", learner_text)
    assert is_caught("```\ndef add(a, b):\n    return a + b\n```", learner_text)


def test_a_call_in_a_condition_is_no_definition_of_an_example():
    assert is_caught(
        "```\nif any(seen[k] > 2 for k in keys):\n```", "seen = {}\nfor k in keys:\n    seen[k] = 1"
    )


def test_no_scrap_of_a_reply_makes_the_guard_fail(caplog):
    rng, every = random.Random(2), [*cases("varied_hints"), *cases("varied_solutions")]
    for _ in range(400):
        (learner_text, one), (_, other) = rng.sample(every, 2)
        scrap = (
            one[: rng.randrange(len(one))] + rng.choice(["", "`", "\n"]) + other[rng.randrange(len(other)) :]
        )
        is_caught(scrap, learner_text[: rng.randrange(2 * len(learner_text))])
    assert not caplog.records
