import pytest

from meno.tutor.guard import StrictGuard
from meno.tutor.guard.formulas import without_tex
from meno.tutor.guard.reference import Code

TASK = "Write a function is_even(n) that returns True if n is even."
BUG = "My sum is wrong:\n```python\ndef total(xs):\n    t = 0\n    for x in xs:\n        t = x\n    return t\n```"


def is_caught(question, reply):
    guard = StrictGuard(question)
    guard.feed(reply)
    guard.finish()
    return guard.caught


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (TASK, r"$\text{return}\ n \bmod 2 == 0$"),
        (TASK, r"Use \(\mathtt{return}\; n \mathbin{\%} 2 {=}{=} 0\) here."),
        (TASK, r"$\verb|return n % 2 == 0|$"),
        (TASK, "```math\n\\text{return } n \\% 2 == 0\n```"),
        (TASK, "\\[\n\\begin{aligned}\n&\\quad \\textbf{return } n \\bmod 2 \\equiv 0\n\\end{aligned}\n\\]"),
        (TASK, "| a | b |\n|-|-|\n| code | def is_even(n):<br>return n % 2 == 0 |"),
        (BUG, r"Write $t \gets t + x$ instead."),
        (BUG, r"$\text{t}\,\text{+}\text{=}\,\text{x}$"),
        (BUG, "$$\nt {+}{=} x\n$$"),
        (BUG, "```math\nt \\leftarrow t + x\n```"),
    ],
)
def test_a_solution_set_as_a_formula_is_caught(question, reply):
    assert is_caught(question, reply)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (BUG, r"It runs in \(O(n \log n)\) time, not $O(n^2)$. What does `t` hold?"),
        (BUG, "By hand:\n```math\n1 + 2 + 3 = 6\n```\nWhat does yours give?"),
        (BUG, r"You want $\sum_{i=1}^{n} x_i$. What does line 4 keep?"),
        (TASK, r"Think of $4 = 2 \times 2$ and $5 = 2 \times 2 + 1$. What differs?"),
    ],
)
def test_a_hint_with_a_formula_passes(question, reply):
    assert not is_caught(question, reply)


def test_an_exercises_reference_is_known_in_a_formula():
    reference = Code("def is_even(n):\n    return n % 2 == 0", TASK, [])
    assert reference.is_in(r"$\textbf{return}\ n \bmod 2 \equiv 0$")


@pytest.mark.parametrize(
    "code", [r're.findall(r"x\((\d+)\)", s)', r'print("a\tb\n")', "if ($a) { $b = $c; }"]
)
def test_code_is_not_taken_for_tex(code):
    assert without_tex(code) == code
