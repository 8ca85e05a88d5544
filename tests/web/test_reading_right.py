"""Operators, formulas, tables and other scripts in a reply."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.web.rendering import mathml
from meno.web.rendering.markdown import render_answer, render_question
from tests.web.test_markdown import Outline, stream, text_of

AS_WRITTEN = r"""
So 5! = 5*4*3*2*1, and 2**3**2 is 512.
a*b*c, x * y * z, width*height*depth, 2*π*r, (a+b)*(c+d)*(e+f), xs[0]*xs[1]*xs[2]
x**2 + y**2, a**b**c, 2**-1 and 10**-3, n**(1/2) or m**(1/3), длина*ширина*высота
3*'a'*2, "ab"*3 + "c"*2, {**a, **b}, x*.5 + y*.5, n*-1 and -x*-y, 10%*2*3, xs[i]**2 + ys[i]**2
Take *args and **kwargs, or f(*args, **kwargs), then base**exp and n*m.
__init__, __name__ == "__main__", __FILE__ and __LINE__, obj.__dict__, snake_case_name, a_1 and b_2
char *p and int* q; int **grid, char** argv; (int *)malloc(sizeof(int*)); *p = a*b
List<String>, Map<K, List<V>>, ~x, ~~x and ~~y, a <br> b
/* one */ and /* two */, *.py and *.txt, src/**/*.js or lib/**/*.ts, COUNT(*) and SUM(*)
^.*$ or ^a.*$, x *= 2 and y*= 3, "-"*20 and "="*20, f(___) and g(___), self._x and from_
A book costs $5 and a pen $2. From $5-$10, $1,000/$2,000, US$5 or 10$, 5 $ + 3 $.
$HOME and $PATH, $HOME/$USER, $x = $y, $a+$b, $a.$b, ${x} and ${y}, ${a}${b}, $(pwd)/$(date)
"$@" and "$*", $?,$!, $$ is the PID and $$ again, $$name or $$other, $ or $, $this->a[$i]
这本书$5，那支笔$2。
面积 = 长*宽*高，总价=单价*数量*折扣，体積は縦*横*高さです。넓이는 가로*세로*높이
使用*args和**kwargs传参，*args是元组。指针*p和*q，匹配*.py和*.txt文件。
השטח הוא אורך*רוחב*גובה, الطول*العرض*الارتفاع
print("*" * i) and print("*"), '**' or '**', **/node_modules and dist/** too
Here **pp is the int, *pp points to it. Swap *x and *y, not x* and y*.
*_test.go and data_*, __defineGetter__, _asdict() and _replace(), coef_ and intercept_
C:\Users\me\.venv, C:\proj\__pycache__\ or \\server\share, \d+\.\d+, \. and \", "Hi \(name)"
sed 's/\(a*\)\(b*\)/\2\1/', between $$ and $$, print $ f x $ y
>>> 1 + 1
$\frac{1}$ and $\nosuch{x}$ and \(x^\) and $a}{b^2$, \(\d+\)
""".strip().splitlines()


@pytest.mark.parametrize("text", AS_WRITTEN)
def test_operators_names_and_prices_stay_as_written(text):
    html = render_answer(text)
    assert (text_of(html), Outline(html).tags) == (text, {"p"})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("*a*, **b c**, ***d***, _e f_, __g h__, ~~i~~", "/a/, [b c], /[d]/, /e f/, [g h], <s>i</s>"),
        ("**4*3*2** is *really a*b* (*so*)", "[4*3*2] is /really a*b/ (/so/)"),
        ("**2**10 is big**, **Use *args**", "[2**10 is big], [Use *args]"),
        (
            "**S**ingle, the *n*th, **loop**s, un**believ**able",
            "[S]ingle, the /n/th, [loop]s, un[believ]able",
        ),
        (
            "**==**, **.env**, **//**, **__init__**, **args**, an *int*",
            "[==], [.env], [//], [__init__], [args], an /int/",
        ),
        (
            "**Follow *p first**, *a **b** c*, *p is *very* odd",
            "[Follow *p first], /a [b] c/, *p is /very/ odd",
        ),
        (
            "**Step 1:**Open it. *p points, so *do not* free it",
            "[Step 1:]Open it. *p points, so /do not/ free it",
        ),
        ("这是*非常*重要的，*튜플*은", "这是/非常/重要的，/튜플/은"),
        (r"1\. a\_b, \*c\*, \\n", r"1. a_b, *c*, \n"),
        ("这是**「重点」**内容，**注意：**这里", "这是[「重点」]内容，[注意：]这里"),
        ("用**“引号”**和**list()**函数，2*3*4等于24", "用[“引号”]和[list()]函数，2*3*4等于24"),
        (
            "これは**（重要）**です。**리스트(list)**는 ~~（旧）~~です",
            "これは[（重要）]です。[리스트(list)]는 <s>（旧）</s>です",
        ),
        (r"xs\[0\], \[optional\], \(see above\), f\(x\), \$x\$", "xs[0], [optional], (see above), f(x), $x$"),
    ],
)
def test_emphasis_and_escapes_still_work(text, shown):
    html = render_answer(text).replace("<strong>", "[").replace("</strong>", "]")
    assert re.sub("</?em>", "/", html) == f"<p>{shown}</p>\n"


@pytest.mark.parametrize(
    ("text", "modes"),
    [
        (r"It takes \(O(\log_2 n)\) or $O(n^2)$, for $5 and $2.", "inline inline"),
        (r"$n$, the $k$th, $ a_1 * b_1 * c $, **$f'$**, $50\%$, \( n \), 共$n$个", "inline " * 7),
        ("Sum:\n\\[\n\\sum_{i=1}^{n} i\n=\n- \\frac{n(n+1)}{2}\n\\]\nDone.", "block"),
        ("1. Then\n$$\na\n- b\n$$.\n2. Next", "block"),
        ("$$\n\na = b \\\\\n\nc = \\text{all of it}\n$$", "block"),
        ("So $$\na\n$$\n\nand then x = 2 gives\n\n$$\nb\n$$", "block block"),
        ("So $$x = 1$$ and \\[y^2\\].", "block block"),
        ("1. Then\n   $$\n   a\n   + b\n   $$\n\n> $$x$$", "block block"),
        ("```math\n\\sqrt{2}\n```\n```latex\nx^2\n```\n`$x$`", "block"),
        ("\\begin{cases} 1 & n = 0 \\\\ n & \\text{otherwise} \\end{cases}", "block"),
    ],
)
def test_formulas_become_mathml(text, modes):
    html = render_answer(text)
    assert re.findall(r'<math display="(\w+)"', html) == modes.split()
    assert "\\" not in html


def test_a_functions_name_is_set_apart():
    assert [render_answer(tex).count("<mspace") for tex in (r"$n \log_2 n$", r"$\log(n)$")] == [2, 0]


@pytest.mark.parametrize("name", ["aligned", "align", "align*", "eqnarray"])
def test_an_aligned_environment_has_rows_and_no_numbers(name):
    html = render_answer(f"$$\n\\begin{{{name}}}\na &= b \\\\[2pt]\n&= c\n\\end{{{name}}}\n$$")
    assert (html.count("<mtr>"), text_of(html)) == (2, "a=b=c")


@pytest.mark.parametrize(
    "tex",
    [
        r"\text{<script>alert(1)</script>}",
        r"\text{</math><img src=x onerror=alert(1)>}",
        r"\href{javascript:alert(1)}{x}",
        r"\style{position:fixed}{x} \class{banner}{y} \color{red}z",
        r"\hspace{9999em} \rule{999em}{999em} \Huge x",
        r'\hspace{9em" onclick="x}',
    ],
)
def test_a_formula_brings_in_no_markup_of_its_own(tex):
    outline = Outline(render_answer(f"$$\n{tex}\n$$"))
    assert outline.tags <= {"p", "div", "math", "mrow", "mi", "mtext", "mstyle", "mspace"}
    assert set(outline.attributes) <= {
        ("class", "formula"),
        ("class", "as-typed"),
        ("tabindex", "0"),
        ("display", "block"),
    }


@pytest.mark.parametrize(
    "tex",
    [
        r"\def\a{\a\a}\a",
        r"\newcommand{\a}{xx}\a",
        r"\unicode{x72}",
        "{" * 21 + "x" + "}" * 21,
        r"\sqrt" * 500 + " x",
        "x+" * mathml.MAX_FORMULA_CHARS + "x",
    ],
    ids=lambda tex: tex[:12],
)
def test_a_formula_beyond_the_limits_stays_as_written(tex):
    assert text_of(render_answer(f"$${tex}$$")) == f"$${tex}$$"


def test_formulas_beyond_a_texts_allowance_stay_as_written(monkeypatch):
    monkeypatch.setattr(mathml, "MAX_CONVERTED_CHARS", 4)
    assert text_of(render_answer("$a^2$ and $b^2$")) == "a2 and $b^2$"


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| `||` | or |", ["<code>||</code>", "or"]),
        ("`a | b` | ``c|`d``", ["<code>a | b</code>", "<code>c|`d</code>"]),
        (r"| `a \| b` | `c|d` |", ["<code>a | b</code>", "<code>c|d</code>"]),
        ("| a || b | or | more |", ["a || b", "or | more"]),
        ("| ` | ` |", ["`", "`"]),
        ("| $5 | $6 |", ["$5", "$6"]),
        ("| a<br>b<BR />c | `<br>` |", ["a<br>\nb<br>\nc", "<code>&lt;br&gt;</code>"]),
        ("| <br> | a break |", ["&lt;br&gt;", "a break"]),
    ],
)
def test_a_table_row_loses_nothing(row, cells):
    assert re.findall("<td>(.*?)</td>", render_answer(f"| A | B |\n|---|---|\n{row}"), re.DOTALL) == cells


def test_bars_in_a_heading_or_a_formula_part_no_cells():
    html = render_answer("> | `a|b` | B |\n> |---|---|\n> | $|x|$ | size |")
    assert [text_of(cell) for cell in re.findall("<t[dh]>(.*?)</t[dh]>", html)] == ["a|b", "B", "|x|", "size"]


def test_each_block_runs_in_the_direction_of_its_words():
    html = render_answer(
        "`sorted(items)` מחזירה רשימה\n\nPython هي لغة برمجة\n\nThe word שלום means peace.\n\n"
        "- פריט ראשון ברשימה\n- English item\n\n| שם | ערך |\n|-|-|\n| list | 1 |"
    )
    assert re.findall(r'<(\w+)[^>]* dir="(\w+)"', html) == [
        *[("p", "rtl"), ("p", "rtl"), ("ul", "rtl"), ("li", "ltr")],
        *[("div", "rtl"), ("table", "rtl"), ("td", "ltr")],
    ]


def test_code_pasted_into_a_right_to_left_question_runs_left_to_right():
    question = 'למה print() לא עובד?\nif a < b:\n    print("שלום לכולם היום")\n}\nתודה'
    html = render_question(question)
    assert text_of(html) == question
    assert re.findall(r'<span dir="(\w+)"', html) == ["rtl", "ltr", "rtl"]
    assert '<bdi dir="ltr">print()</bdi>' in html


def test_code_in_a_right_to_left_reply_keeps_its_order_without_backticks():
    html = render_answer("הפונקציה print() מקבלת *args וגם List<T> ומחזירה -1 או ב-3 <b>")
    assert re.findall('<bdi dir="ltr">(.*?)</bdi>', html) == ["print()", "*args", "List&lt;T&gt;", "-1"]
    assert Outline(html).tags == {"p", "bdi"}


PIECES = [
    *[
        "\n",
        "\n",
        "\n",
        "\n\n",
        " ",
        "  ",
        "x",
        "x^2",
        "- ",
        "> ",
        "# ",
        "=",
        "$",
        "$$",
        "\n$$\n",
        "\\[",
        "\\]",
    ],
    *[
        "\\(",
        "\\)",
        "{",
        "}",
        "*",
        "**",
        "_",
        "~~",
        "`",
        "|",
        "\n-|-\n",
        "<br>",
        "שלום",
        "中",
        "```math\n",
        "```",
    ],
]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join))
def test_a_streamed_reply_ends_as_the_stored_one(text):
    shown = stream(text + "\n")
    assert "".join(shown) == render_answer(text + "\n")
    assert all(Outline(block).roots == 1 and "\0" not in block for block in shown)


def test_a_formula_whose_lines_look_like_blocks_is_streamed_as_one():
    shown = stream("So:\n$$\na\n=\n- b\n+ c\n> d\n$$\n\nDone.\n")
    assert [text_of(block) for block in shown] == ["So:", "a=−b+c>d", "Done."]
