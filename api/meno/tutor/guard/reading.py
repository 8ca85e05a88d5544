"""What a piece of code is made of: its variables, its calls, and how much it computes."""

import re
from collections.abc import Iterator
from itertools import accumulate

from meno.tutor.guard import syntax
from meno.tutor.guard.syntax import ASSIGNMENTS, KEYWORDS, OPERATORS, Tokens, is_literal, is_name

# Words of a language itself, besides those that count as operations.
_RESERVED = frozenset(
    re.split(
        " ",
        "try except catch finally with as from pass break continue do case default async typeof global "
        "public private static final void int long float double char bool boolean String "
        "Math math console System Arrays Array Object JSON Integer Console fmt std endl Infinity",
    )
)
_LOGIC = frozenset({"and", "or", "not", "in", "is", "new", "typeof"})
PRINTS = frozenset(re.split(" ", "print println printf log puts WriteLine Println Printf cout"))
# They show or convert a value, and work nothing out.
_PLAIN_CALLS = PRINTS | frozenset(re.split(" ", "range input type repr id str list toString stringify"))
_LOOKING_CALLS = _PLAIN_CALLS - {"range", "input"} | {"len"}
_COMPUTING = OPERATORS - {"=", ":=", "<-", "=>"} | {"?"}
_INTERPOLATED = re.compile(r"\{([^{}:!]{1,120}?)=?(?:[:!][^{}]{0,12}+)?\}")
_STARTS = re.compile(r'-?[01](?:\.0)?|""|\[\]|\{\}|true|false|none|null', re.I)
_REGEX = re.compile(r"\\[dwsb]|\[\^?\w-\w|\.[*+]")


def is_text(token: str) -> bool:
    return token[0] == '"' and len(token) > 1


def _with_neighbours(code: Tokens) -> Iterator[tuple[str, str, str]]:
    return zip((" ", *code), code, (*code[1:], " "), strict=False)


def opened(code: Tokens) -> Tokens:
    """With the expressions of each f-string set out after it, where they can be judged."""
    found: list[str] = []
    for before, token, after in _with_neighbours(code):
        if not (token in ("f", "r") and is_text(after)):
            found.append(token)
        if before == "f" and is_text(token):
            found += (t for inner in _INTERPOLATED.findall(token) for t in (",", *syntax.tokens(inner)))
    return tuple(found)


def _roles(code: Tokens) -> Iterator[tuple[str, bool]]:
    """Each token, and whether it is a variable."""
    depth = 0
    for position, (before, token, after) in enumerate(_with_neighbours(code)):
        depth += (token == "(") - (token == ")")
        is_option = depth > 0 and after == "=" and before in "(," and code[0] not in ("if", "while", "for")
        is_member = before == "->" or (before == "." and code[position - 2] != ".")
        is_type = is_name(after) and after not in _RESERVED
        is_plain = is_name(token) and token not in _RESERVED and after != "("
        yield token, is_plain and not (is_option or is_member or is_type)


def variables(code: Tokens) -> set[str]:
    return {token for token, is_variable in _roles(code) if is_variable}


def calls(code: Tokens) -> list[str]:
    return [token for _, token, after in _with_neighbours(code) if after == "(" and is_name(token)]


def shape(code: Tokens) -> Tokens:
    """The code without its own names and strings, so that renaming changes nothing."""
    same = {"===": "==", "!==": "!="}
    return tuple(
        "x" if is_variable else "text" if is_text(token) else same.get(token, token)
        for token, is_variable in _roles(code)
    )


def work(code: Tokens, known: frozenset[str] = frozenset()) -> int:
    """Its operators, subscripts and calls, but for those of `known` functions and the joining of text."""
    if code[:2] == ("for", "(") and ";" in code:
        # A counting loop's comparison and step are its syntax.
        return max(0, work(code[1:], known) - 2)
    count = sum(name not in _PLAIN_CALLS and name not in known for name in calls(code))
    for position, (before, token, after) in enumerate(_with_neighbours(code)):
        has_left = is_name(before) or is_literal(before) or before in ")]"
        if token in ("+", "<<"):
            count += not (is_text(before) or is_text(after) or "cout" in code[:4])
        elif token == "[":
            count += has_left and not (is_literal(after) and code[position + 2 : position + 3] == ("]",))
        elif token == "in":
            count += "for" not in code[max(0, position - 4) : position]
        elif before == "." and after != "(":
            count += token in ("length", "size")
        elif is_text(token):
            count += len(_REGEX.findall(token))
        else:
            count += (token in _COMPUTING and has_left) or token in ("and", "or")
    # A comprehension that filters.
    return count + ("for" in code[1:] and "if" in code[1:])


def holds_quoted_code(code: Tokens) -> bool:
    texts = (_INTERPOLATED.sub("", token[1:-1]) for token in code if is_text(token))
    return any(syntax.operations(run) > 2 for text in texts for run in syntax.bare_runs(text))


def is_concrete(code: Tokens) -> bool:
    """An expression on values alone, such as `7 // 2` or `list(range(3))`."""
    has_value = any(is_literal(token) or token in "[{" for token in code)
    return has_value and not variables(code) and (KEYWORDS - _LOGIC).isdisjoint(code)


def is_arithmetic(code: Tokens) -> bool:
    return is_concrete(code) and not calls(code) and "[" not in code


def is_a_start(value: Tokens) -> bool:
    """What a variable starts from. To name another of these is the usual fix of a wrong start."""
    return bool(_STARTS.fullmatch("".join(value)))


def given(code: Tokens) -> str | None:
    """The variable of `n = 3`, `row[i] = 5` or `mid = (0 + 1) // 2 = 0`."""
    at = 4 if code[1:4:2] == ("[", "]") else 1
    value = code[at + 1 :]
    is_value = value == ("?",) or is_arithmetic(value) or syntax.is_value(value)
    return code[0] if value and is_name(code[0]) and code[at] == "=" and is_value else None


def is_trace_row(code: Tokens) -> bool:
    """Several variables with their values, such as `i=1 -> total = 8`, and nothing else."""
    cells: list[list[str]] = [[]]
    depth = 0
    for before, token, after in _with_neighbours(code):
        depth += (token in "([{") - (token in ")]}")
        parts = not depth and token in (",", ":", "->", "→", "|")
        if parts or (not depth and after == "=" and is_name(token) and (is_literal(before) or before == "]")):
            cells.append([])
        if not parts:
            cells[-1].append(token)
    return len(cells) > 1 and all(given(tuple(cell)) for cell in cells)


def without_result(code: Tokens) -> Tokens:
    """`n % 2 = 1` says what an expression comes to, since nothing can be assigned to one."""
    at = code.index("=") if "=" in code else 0
    computes = at and (code[at - 1] == ")" or not (OPERATORS - ASSIGNMENTS - {"*"}).isdisjoint(code[:at]))
    is_target = at and (code[at - 1] == "]" or code[0] in KEYWORDS or "(" in code[at - 2 : at - 1])
    return code[:at] if computes and not is_target and is_arithmetic(code[at + 1 :]) else code


def printed(code: Tokens) -> list[Tokens] | None:
    """What a call of `print`, in any language, is given. None for other code."""
    at = next((i for i, token in enumerate(code[:6]) if token in PRINTS), None)
    if at is None or not all(is_name(token) or token in ".:" for token in code[:at]):
        return None
    is_stream = code[at] == "cout"
    if not is_stream and (code[at + 1 : at + 2], code[-1]) != (("(",), ")"):
        return None
    parts: list[list[str]] = [[]]
    depth = 0
    for before, token, after in _with_neighbours(code[at + 2 : None if is_stream else -1]):
        depth += (token in "([{") - (token in ")]}")
        if depth < 0:
            return None
        if not depth and (token in (",", "<<") or (token == "+" and (is_text(before) or is_text(after)))):
            parts.append([])
        else:
            parts[-1].append(token)
    return [tuple(part) for part in parts if part]


def inspected(code: Tokens) -> Tokens:
    """What `type(…)`, `len(…)` and their like look at."""
    if code[:1] == ("typeof",):
        return code[1:]
    at = code.index("(") if "(" in code[:4] else 0
    depths = list(accumulate((token == "(") - (token == ")") for token in code[at:]))
    looks = at and code[at - 1] in _LOOKING_CALLS and depths[-1] == 0 and all(depths[:-1])
    return code[at + 1 : -1] if looks else code
