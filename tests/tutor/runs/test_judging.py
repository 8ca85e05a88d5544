"""From a message to its verdict: the server finds the program, and the page's judge runs it, here in CPython."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.core.runs import Run
from meno.programs.examples import examples_in
from meno.programs.finding import Said, program_for

JUDGE = Path(__file__).parents[3] / "static/js/checks/inside"
TOTAL = "def total(xs):\n    s = 0\n    for i in range(1, len(xs)):\n        s += xs[i]\n    return s"
MENDED = TOTAL.replace("1, len", "len")
ASSERTS = "assert total([1, 2, 3]) == 6\nassert total([]) == 0"


def fenced(code, name=""):
    return f"{name}\n```python\n{code}\n```\n"


@pytest.fixture(scope="module")
def judge():
    """In a process of its own, since it takes over the streams and the working directory."""
    loop = "import sys, meno_judge.trial as t\nfor job in sys.stdin: print(t.judge(job), flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-B", "-c", loop], cwd=JUDGE, **pipes) as process:

        def judge(message, *earlier, reply=None, above=()):
            job = asdict(program_for(message, "python", [Said(said) for said in earlier]))
            if reply:
                job |= {"code": reply, "earlier": [*job["earlier"], job["code"]], "isReply": True}
                job |= {"whole": False, "above": above}
            print(json.dumps(job), file=process.stdin, flush=True)
            return Run(**json.loads(process.stdout.readline()))

        yield judge


@pytest.mark.parametrize(
    "message",
    [
        f"{TOTAL}\n{ASSERTS}",
        f"why\n{TOTAL}\n\n{ASSERTS}\npls help".replace("\n", "\r\n"),
        f"\ufeff{TOTAL}\n{ASSERTS}",
        fenced(TOTAL) + "the tests are" + fenced(ASSERTS),
        f"total([1, 2, 3]) should be 6 and total([]) shud give 0\n{TOTAL}",
        f"{TOTAL}\ntotal([1, 2, 3]) gives 5 but its supposed to be 6, total([]) -> 0",
        f"{TOTAL}\n\nprint(total([1, 2, 3]))  # should print 6\nprint(total([]))  # expected 0",
        f"Examples:\n>>> total([1, 2, 3])\n6\n>>> total([])\n0\n{fenced(TOTAL)}",
        f"Input: xs = [1, 2, 3]\nOutput: 6\nInput: xs = []\nOutput: 0\n{fenced(TOTAL)}",
        fenced(f"{TOTAL}\n\ndef test_it():\n    " + ASSERTS.replace("\n", "\n    ")),
        fenced(f"{TOTAL}\nn = input()\nprint(total(n))\n{ASSERTS}"),
    ],
)
def test_examples_are_tried_however_they_are_written(judge, message):
    run = judge(message)
    assert (run.outcome, run.passed, run.total) == ("failed", 1, 2)
    assert (run.call, run.expected, run.actual) == ("total([1, 2, 3])", "6", "5")
    assert (run.steps[-1].source, run.steps[-1].values) == ("return s", "xs=[1, 2, 3], s=5, i=2")
    fix = judge(message, reply=MENDED)
    assert (fix.outcome, fix.passed, fix.total) == ("passed", 2, 2)


@pytest.mark.parametrize(
    ("expected", "outcome"),
    [("{'a': [0.3, 1]}", "passed"), ("{'a': [0.4, 1]}", "failed"), ("{'a': (0.3, 1)}", "failed")],
)
def test_floats_are_as_close_inside_a_collection_as_alone(judge, expected, outcome):
    code = "def f(n):\n    return {'a': [n + 0.2, 1]}"
    assert judge(f"f(0.1) should be {expected}\n{fenced(code)}").outcome == outcome


def test_a_complaint_is_not_taken_for_an_example(judge):
    assert judge(f"{TOTAL}\ntotal([1, 2, 3]) returns 5 ???").outcome == "ran"


def test_a_later_version_is_held_to_the_earlier_examples(judge):
    for first in (f"{TOTAL}\n{ASSERTS}", fenced(f"{TOTAL.replace(':', '', 1)}\n{ASSERTS}")):
        run = judge(f"like this?\n{MENDED}", first, "idk")
        assert (run.outcome, run.total) == ("passed", 2)
    assert judge("but total([4]) should be 4", TOTAL).actual == "0"
    assert judge("def twice(n):\n    return 2 * n", f"{TOTAL}\n{ASSERTS}").outcome == "ran"


@pytest.mark.parametrize(
    ("code", "error", "line"),
    [
        ("xs = [1]\nprint(xs[1])", "IndexError: list index out of range", 2),
        ("def f(n)\n    return n", "SyntaxError: expected ':'", 1),
        ("count = 1\nprint(cuont)", "NameError: name 'cuont' is not defined", 2),
        ("def f(n):\n    return f(n)\nf(1)", "RecursionError", 2),
    ],
)
def test_an_error_comes_with_its_line(judge, code, error, line):
    run = judge(fenced(code))
    assert (run.outcome, run.line, run.source) == ("error", line, code.split("\n")[line - 1].strip())
    assert run.error.startswith(error)


@pytest.mark.parametrize(
    ("code", "needs"),
    [
        ("name = input('Name? ')\nprint(name)", "input"),
        ("try:\n    n = int(input())\nexcept Exception:\n    print('no')", "input"),
        ("import no_such_library\ndef f(n):\n    return n\nassert f(1) == 1", "library"),
        ("print(open('data.txt').read())", "file"),
        ("for row in rows:\n    print(row)", "context"),
        ("if n < 0:\n    return 0", "context"),
        ("for i in range(248):", "context"),
        ("elif n > 3:\n    print(n)", "context"),
        ("text = 'a'\n        print(text)", "context"),
        ("def __init__(self, ..., state):\n    self.state = state", "context"),
        ("count += 1", "context"),
        ("total = total + 1", "context"),
        ("import sys\nprint(sys.argv[1])", "input"),
        ("%matplotlib inline\nprint(1)", "library"),
        ("s = 0\nfor i in range(10**9):\n    s += i", "time"),
        (f"{MENDED}\nassert total([]) == 0\nxs = input()\nassert total(xs) == 6", "input"),
    ],
)
def test_what_cannot_run_here_is_not_said_to_be_wrong(judge, code, needs):
    assert judge(fenced(code)) == Run(outcome="skipped", needs=needs)


def test_an_endless_loop_is_stopped_and_a_long_wait_or_table_is_not(judge):
    run = judge("def f(n):\n    while n > 0:\n        print(n)\nassert f(3) == 0\nassert f(4) == 0")
    assert (run.outcome, run.call, run.total) == ("slow", "f(3)", 2)
    assert judge("import time\ntime.sleep(600)\nprint('go')").output == "go\n"


def test_attached_files_import_each_other_and_are_gone_afterwards(judge):
    main = fenced("from storage import load\nprint(load())", "main.py")
    assert judge(main + fenced("def load():\n    return 7", "storage.py")).output == "7\n"
    assert judge(main).needs == "library"


def test_a_reply_cannot_pass_by_examples_of_its_own(judge):
    message = f"{TOTAL}\n{ASSERTS}"
    assert judge(message, reply=f"{TOTAL}\nassert total([0, 1]) == 1").outcome == "failed"
    assert judge(message, reply="print(list(range(1, 3)))") == Run(outcome="ran", output="[1, 2]\n")
    assert judge(message, reply="for i in range(len(xs)):").needs == "context"


def test_without_examples_a_fix_is_tried_in_the_learners_own_program(judge):
    program = "def last(xs):\n    return xs[len(xs)]\nprint(last([4, 5]))"
    assert judge(program, reply="def last(xs):\n    return xs[-1]").output == "5\n"
    assert judge(program, reply="def last(xs):\n    return xs[2]").error.startswith("IndexError")


def test_other_languages_and_plain_words_have_nothing_to_run():
    assert program_for("int main() {\n  return 0;\n}", "c") is None
    assert program_for("what does len(xs) do", "python").code == ""
    assert program_for("```js\nconsole.log(1)\n```", "python").language == "javascript"


@pytest.mark.parametrize(
    "words",
    [
        "and then",
        "Output:",
        "my tests:",
        "for example:",
        "if i run it it breaks:",
        "is it ok?",
        "expected [6]",
        "total([]) is wrong",
        "Input: xs = [1]",
        "i can't see why;",
        "ValueError: no",
        "$ python a.py\n5",
    ],
)
def test_words_around_and_between_bare_code_are_not_run(judge, words):
    assert program_for(words, "python").code == ""
    run = judge("\n".join([words, MENDED, words, ASSERTS, words]))
    assert (run.outcome, run.total) == ("passed", 2)


@pytest.mark.parametrize(
    "code",
    [
        "Def add(a, b):\n    retrun a + b",
        "xs = [1]\nfro x in xs:\n    print x",
        "import os, sys\na, b = 1, 2\nn: int = 3\nprint 'hi'",
        "xs = [\n1,\n2\n]\nxs[2]",
        'note = """\nany words at all\n"""\nprint("it is"',
    ],
)
def test_bare_code_keeps_every_line_however_it_is_misspelt(code):
    assert program_for(f"what is wrong here\n{code}\npls help", "python").code == code


def test_code_is_run_in_its_own_language_whatever_the_picker_says():
    assert (
        program_for("function f(a) {\n  return a;\n}\nconsole.log(f(1));", "python").language == "javascript"
    )
    assert program_for(f"{TOTAL}\nprint(total([1]))", "javascript").language == "python"
    assert program_for("public class A {\n  int x = 1;\n}", "python") is None


COUNTER = "n = 0\ndef step():\n    global n\n    n += 1\n    return n\n"
UNIT = """
import unittest
class Total(unittest.TestCase):
    def test_none(self):
        self.assertEqual(total([]), 0)
    def test_one(self):
        self.assertTrue(total([4]) > 3)
unittest.main()"""


@pytest.mark.parametrize(
    ("message", "outcome", "total"),
    [
        (f"{MENDED}\n{ASSERTS}".replace("    ", "\xa0 \xa0 "), "passed", 2),
        (f"'''python\n{TOTAL}\n{ASSERTS}\n'''", "failed", 2),
        (f"{MENDED}\nprint(str(total([1, 2])))  # should be '3'", "ran", 0),
        (f"{MENDED}\nprint(total([1, 2]) * 2)  # should be 6", "ran", 0),
        (f"{MENDED}\ntotal([999, 1]) should be 1,000", "ran", 0),
        (f"{MENDED}\ntotal([5, 5])  # 1 more test", "ran", 0),
        (f"{COUNTER}print(step())  # should print 1", "passed", 1),
        (f"{COUNTER}print(step())  # should print 1\nprint(step())  # should print 2", "ran", 0),
        ("import random\ndef roll():\n    return random.randint(1, 600)\nroll() should give 4", "ran", 0),
        ("async def same(n):\n    return n\nsame(1) should be 1", "passed", 1),
        (MENDED + UNIT, "passed", 2),
        (TOTAL + UNIT, "failed", 2),
        (f"{TOTAL}\nassert total([]) == 0\ninput()\nassert total([4]) == 4", "failed", 2),
        (f"{TOTAL}\nassert total([]) == 0\nraise SystemExit\nassert total([4]) == 4", "failed", 2),
        ("def f():\n    raise NotImplementedError\nassert f() == 1", "failed", 1),
        ("age = 5\nassert age > 0\nprint(age)", "ran", 0),
        ("def check_age(age):\n    assert age >= 0\ncheck_age(3)", "ran", 0),
    ],
)
def test_a_verdict_rests_on_all_of_the_real_examples_and_on_nothing_else(judge, message, outcome, total):
    run = judge(message)
    assert (run.outcome, run.total) == (outcome, total)


def test_the_expected_value_may_come_first(judge):
    run = judge(f"{TOTAL}\nassert 4 == total([4])")
    assert (run.call, run.expected, run.actual) == ("total([4])", "4", "0")


def test_earlier_passes_are_not_lent_to_other_code(judge):
    assert judge("print(total([5]))", f"{MENDED}\n{ASSERTS}").outcome == "ran"
    assert (
        judge("def main():\n    print(2)", "def main():\n    return 1\nassert main() == 1").outcome == "ran"
    )
    stored = f"{MENDED}\nresult = total([4])\ntotal([4]) should be 4"
    assert judge(stored, reply=f"{TOTAL}\nprint(1)").outcome == "failed"


def test_two_versions_in_one_message_get_no_verdict_but_the_fix_does(judge):
    message = "i had" + fenced(f"{MENDED}\n{ASSERTS}") + "and now" + fenced(TOTAL)
    assert program_for(message, "python").code == ""
    assert judge(message, reply=MENDED).passed == 2


def test_a_reply_is_read_as_a_whole(judge):
    assert judge(TOTAL, reply="print(total([4]))", above=[TOTAL, MENDED]).output == "4\n"
    assert judge(TOTAL + UNIT, reply=MENDED).passed == 2
    assert judge(f"{TOTAL}\n{ASSERTS}", reply="def total(xs):\n    ...").needs == "context"
    scaled = "RATE = 1\ndef scale(n):\n    return RATE * n"
    assert judge(f"{scaled}\nassert scale(1) == 2", reply=scaled.replace("1", "2")).outcome == "passed"


def test_a_message_from_the_workspace_is_a_whole_program_and_its_output_is_no_example(judge):
    def sent(code):
        printed = "This is what really happened (its actual output):\n\n```text\ntotal([4]) -> 0\n```"
        return f"I ran this Python code in the scratchpad:\n{fenced(code)}\n{printed}"

    assert judge(sent(TOTAL)).outcome == "ran"
    assert judge(sent("print(rows)")).error.startswith("NameError")
    assert program_for(sent("a = (1,\n[… 300 characters left out …]\nprint(a)"), "python").code == ""


VALUES = st.recursive(
    st.integers(-99, 99) | st.booleans() | st.text("ab ,)]'", max_size=4), st.lists, max_leaves=5
)


@settings(max_examples=100)
@given(VALUES, VALUES, st.sampled_from(["==", "->", "should be", "should return"]))
def test_an_example_is_read_whole_whatever_its_values(argument, expected, joint):
    (found,) = examples_in(f"so f({argument!r}) {joint} {expected!r} right", ["f"])
    assert (found.call, found.expected, found.sure) == (f"f({argument!r})", repr(expected), True)


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from(["def f(x):", "f(", ")", "]", "'", "```", "\n", "    ", ">>> ", "== 1", "a.py"]))
)
def test_any_message_gives_a_program(pieces):
    program = program_for(message := "".join(pieces), "python", [Said(message)])
    assert all(example.call.startswith("f(") for example in program.examples)
