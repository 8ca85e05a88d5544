import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.tutor.avoiding import AvoidList, is_checked
from meno.tutor.snippets import WholeBlocks

# An entry as it is typed, code that breaks it, and code that only looks as if it did.
PYTHON = [
    ("list comprehensions", "ys = [x * 2 for x in xs]", "ys = []\nfor x in xs:\n    ys.append(x)"),
    ("List and dict comprehensions", "d = {k: 1 for k in ks}", "xs = [1, 2]"),
    ("while loops", "while n > 0:\n    n -= 1", 'print("wait a while")  # while'),
    ("While Loops (week 5)", "while n > 0:", "for n in range(3):"),
    ("while loops", "while <condition>:\n    step()", "if <condition>:\n    step()"),
    ("recursion", "def f(n):\n    return n * f(n - 1)", "def f(n):\n    return n\nprint(f(3))"),
    ("don't use recursion", "def a(n):\n    return b(n)\ndef b(n):\n    return a(n)", "def a():\n    b()"),
    (
        "recursion",
        "def f(n):\n    <base case>\n    return f(n - 1)",
        "class A:\n  def sum(self): return sum(self.x)",
    ),
    ("f-strings", 'print(f"{x}")', 'print("{}".format(x), "%s" % x)'),
    ("f-strings", 'print(f"{x}"', 'print("{x}"'),
    ("lambda", "xs.sort(key=lambda x: x)", "lambda_ = 3"),
    ("Lambda functions", "f = lambda: 1", "def f(): return 1"),
    ("classes", "class Dog:\n    pass", "classes = 3"),
    ("dictionaries", "ages = {}", "seen = {1, 2}"),
    ("try/except", "try:\n    f()\nexcept ValueError:\n    pass", "tries = 3"),
    ("try/except", "try:\n    f()", "f()"),
    ("try-except blocks", "except ValueError:\n    print(1)", "raise ValueError"),
    ("break", "    if x:\n        break", "print('break')"),
    ("break/continue", "for x in xs:\n    continue", "for x in xs:\n    pass"),
    ("global variables", "def f():\n    global n\n    n += 1", "N = 3\ndef f():\n    return N"),
    ("globals", "xs = []\ndef f():\n    xs.append(1)", "xs = []\ndef f(xs):\n    xs.append(1)"),
    ("slicing", "print(s[::-1])", "print(s[-1], {1: 2})"),
    ("ternary", "y = 1 if x else 2", "if x:\n    y = 1\nelse:\n    y = 2"),
    ("enumerate", ">>> list(enumerate(xs))\n[(0, 1)]", "for i in range(len(xs)): pass"),
    ("zip()", "for a, b in zip(xs, ys):", "zip_code = 1"),
    ("sum", "print(sum(xs))", "sum = 0\nsum += 1\nprint(sum)"),
    ("the built-in sum function", "t = sum(xs)", "def sum(xs):\n    return 0\nsum([])"),
    ("built-in functions like min, max and `sorted`", "max(xs)", "len(xs)"),
    (".sort()", "xs.sort()", "ys = sorted(xs)"),
    ("sorting", "ys = sorted(xs)", "ys = list(xs)"),
    ("import numpy", "import numpy as np", "import math"),
    ("NumPy", "a = np.array(xs)", "a = list(xs)"),
    ("the math module", "from math import sqrt", "import random"),
    ("math.sqrt", "from math import sqrt\nsqrt(2)", "import math\nmath.floor(2)"),
    ("nested loops", "for a in xs:\n    for b in a:\n        f(b)", "for a in xs: f(a)\nfor b in ys: f(b)"),
    ("string methods", "s.upper()", "len(s)"),
    ("list methods (pop, remove)", "xs.pop()", "xs = []\nxs.append(1)"),
    ("while loops; use for loops", "while n: f()", "for x in xs: f()"),
    ("sum(), min(), max()", "max(xs)", "len(xs)"),
    ("sort() or sorted()", "sorted(xs)", "list(xs)"),
    ("We haven't covered classes yet", "class Dog: pass", "dog = 1"),
    ("2) Dictionaries are not allowed", "d = {}", "xs = []"),
    ("list comprehesions", "[x for x in xs]", "{x for x in xs}"),
    ("+=", "n += 1", "n = n + 1"),
    ("negative indexing", "xs[-1]", "xs[len(xs) - 1]"),
    ("the in operator", "if x in xs: f()", "for x in xs: f()"),
    ("tuple unpacking", "a, b = b, a", "pair = a, b"),
    ("2D lists", "grid = [[0] * 3 for _ in xs]", "row = [0] * 3"),
    ("*args and **kwargs", "def f(**named): pass", "def f(args): pass"),
    ("default arguments", "def f(a=1): pass", "f(a=1)"),
    ("nested functions", "def f():\n    def g(): pass", "def f(): pass\ndef g(): pass"),
    ("third-party libraries", "import requests", "import os.path"),
    ("while True", "while True:\n    f()", "while n:\n    f()"),
]
OTHERS = [
    ("javascript", "arrow functions", "xs.map(x => x * 2);", 'if (a >= b) log("=>"); // x => y'),
    ("javascript", "template literals", "log(`${x}`);", 'log("${x}");'),
    ("javascript", "ternary", "const y = x ? 1 : 2;", "const y = {a: x?.b ?? 1, c: 2};"),
    ("javascript", "recursion", "const f = (n) => n * f(n - 1);", "const f = (n) => n;\nf(2);"),
    ("javascript", "recursion", "function f(n) { return f(n - 1); }", "function f(n) { return n; }\nf(1);"),
    ("javascript", "forEach", "xs.forEach(log);", "for (const x of xs) log(x);"),
    ("javascript", "var", "var x = 1;", "let x = 1;"),
    ("java", "Streams", "int t = xs.stream().count();", "InputStream in = System.in;"),
    ("java", "lambda", "xs.forEach(x -> f(x));", "switch (x) {\ncase 1 -> f();\n}"),
    ("java", "classes", "class Dog { int age; }", "class Main { public static void main(String[] a) {} }"),
    ("java", "ArrayLists", "var xs = new ArrayList<Integer>();", "int[] xs = new int[3];"),
    ("java", "recursion", "int f(int n)\n{\n  return f(n - 1);\n}", "if (a) { if (b) { f(); } }"),
    ("java", "Arrays.sort", "Arrays.sort(xs);", "Arrays.fill(xs, 0);"),
    ("c", "goto", "goto end;", "p->next = 0; /* goto */"),
    ("c", "while loops", "while (n) { n--; }", 'puts("while");'),
]
COMPREHENSION = "ys = [x * 2 for x in xs]"


def broken(entry, reply, language="python", theirs=""):
    return AvoidList([entry], language, theirs).broken_by(reply) == [entry]


@pytest.mark.parametrize(
    ("language", "entry", "using", "clean"), [("python", *case) for case in PYTHON] + OTHERS
)
def test_an_entry_is_broken_only_by_code_that_uses_it(language, entry, using, clean):
    assert is_checked(entry, language)
    assert broken(entry, f"Try this:\n\n```{language}\n{using}\n```", language)
    assert not broken(entry, f"Try this:\n\n```{language}\n{clean}\n```", language)


@pytest.mark.parametrize(
    "entry",
    [
        "magic numbers",
        "anything from chapter 9",
        "imports other than math, random",
        "built-in functions",
        "loops (except for loops)",
        "import *",
        "use for loops",
        "classes are allowed",
        "print statements in functions",
        "numbers",
        "",
        "/",
    ],
)
def test_an_entry_that_names_no_construct_is_not_called_checked(entry):
    assert not is_checked(entry, None)


def test_whether_an_entry_is_checked_depends_on_the_language():
    assert [is_checked("Streams", language) for language in ("java", "python", "sql", None)] == [
        True,
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(
    "reply",
    [
        f"```\n{COMPREHENSION}\n```",
        f"```Py\r\n{COMPREHENSION}\r\n```",
        f"1. Do this:\n   ~~~python\n   {COMPREHENSION}\n   ~~~",
        f"> ```python\n> {COMPREHENSION}\n> ```",
        f"Write `{COMPREHENSION}` there.",
        f"Like so:\n\n    {COMPREHENSION}\n",
        f"```python\n{COMPREHENSION[:-1]}",
    ],
)
def test_code_counts_however_it_is_set_out(reply):
    assert broken("list comprehensions", reply)


@pytest.mark.parametrize(
    ("entry", "reply"),
    [
        ("zip()", "We have not met `zip()` yet."),
        ("while loops", "Steps:\n\n- first\n  - go on while it is positive"),
        ("break", "It prints:\n```\nTake a break now\n```"),
        ("dictionaries", "It prints:\n```\n{'a': 1}\n```"),
        ("while loops", "```text\nwhile n > 0:\n```"),
    ],
)
def test_a_name_a_sentence_or_output_is_no_use(entry, reply):
    assert not broken(entry, reply)


def test_the_learners_own_code_may_be_quoted_but_not_added_to():
    theirs = "why is this empty\nys=[x*2 for x in xs]\ncan i use break"
    assert not broken("list comprehensions", f"```python\n{COMPREHENSION}  # here\n```", theirs=theirs)
    assert broken("list comprehensions", "```python\nzs = [y for y in ys]\n```", theirs=theirs)
    assert broken("break", "```python\nfor x in xs:\n    break\n```", theirs=theirs)


_PIECES = st.sampled_from(
    [*"(){}[]:;?\"'`#\n\t\\é\f\r", "\n    ", "def f", "try:", "for ", "if ", "=>", "=", "f", ">>> "]
)


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@settings(max_examples=60)
@given(st.lists(_PIECES, max_size=25).map("".join), st.sampled_from(["python", "javascript", "java"]))
def test_any_snippet_and_any_entry_can_be_read(noise, language):
    entries = ["recursion", "while loops", noise]
    reply = f"```{language}\nwhile (x):\n    pass\n```\n```{language}\n{noise}\n```"
    assert "while loops" in AvoidList(entries, language, "").broken_by(reply)


@pytest.mark.parametrize("size", [1, 3, 100])
def test_a_block_is_held_back_until_it_ends(size):
    text, blocks, shown = "Use `f`:\n```python\nsecret()\n```\nDone.", WholeBlocks(), ""
    for start in range(0, len(text), size):
        piece, has_ended = blocks.feed(text[start : start + size])
        assert ("secret" in piece) == has_ended
        shown += piece
    assert shown + blocks.finish() == text
