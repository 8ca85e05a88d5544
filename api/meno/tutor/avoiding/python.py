"""The signs in Python code, from its syntax tree. A tutor's snippet is often no whole program."""

import ast
import re
import sys
import textwrap
from collections.abc import Iterator

from meno.tutor.avoiding import lexing
from meno.tutor.avoiding.lexing import Use

# Each costs one more parse.
_MOST_REPAIRS = 20
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOOPS = (ast.For, ast.While, ast.comprehension)
_PROMPT = re.compile(r"(?:>>>|\.\.\.)(?: |$)")
_UNFINISHED = re.compile(r"expected an indented block after .* on line (\d+)")
_CHANGES = ("append", "extend", "insert", "pop", "remove", "clear", "add", "update")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def parsed(code: str) -> tuple[ast.Module, list[str], list[str]]:
    """The tree, the lines that it was made from, and those that had to be left out of it."""
    lines = textwrap.dedent(code.expandtabs(4)).split("\n")
    if lines[0].startswith(">>>"):
        lines = [line[4:] for line in lines if _PROMPT.match(line)]
    broken: list[str] = []
    for _ in range(_MOST_REPAIRS):
        try:
            return ast.parse("\n".join(lines)), lines, broken
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if head := _UNFINISHED.match(error.msg):
                at = int(head[1])
                lines.insert(at, f"{_indent(lines[at - 1])} pass")
            elif error.msg.startswith("expected 'except'"):
                at = next((n for n in range(at, -1, -1) if lines[n].strip().startswith("try")), at)
                broken.append(lines[at].strip())
                lines[at] = f"{_indent(lines[at])}if 0:"
            else:
                broken.append(lines[at].strip())
                below = next((line for line in lines[at + 1 :] if line.strip()), "")
                opens = len(_indent(below)) > len(_indent(lines[at])) and not isinstance(
                    error, IndentationError
                )
                lines[at] = f"{_indent(lines[at])}if 0:" if opens else ""
        except (ValueError, RecursionError, MemoryError):
            break
    return ast.Module([], []), [], [*broken, *(line.strip() for line in lines)]


def _callee(call: ast.Call) -> str:
    match call.func:
        case ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name):
            return name
    return ""


def _recursive_calls(tree: ast.Module) -> Iterator[ast.Call]:
    """Also where two functions call each other."""
    functions = [node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)]
    calls = {one.name: [n for n in ast.walk(one) if isinstance(n, ast.Call)] for one in functions}
    methods = {id(one) for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for one in node.body}
    for function in functions:
        reached, waiting = set(), [function.name]
        while waiting:
            for call in calls.get(waiting.pop(), ()):
                # In a method called `sum`, a bare `sum(…)` is Python's own.
                is_method = isinstance(call.func, ast.Attribute)
                if (name := _callee(call)) == function.name and is_method == (id(function) in methods):
                    yield call
                elif name not in reached:
                    reached.add(name)
                    waiting.append(name)


def _changed_globals(tree: ast.Module) -> Iterator[ast.AST]:
    """Where a function changes a list or the like from outside it, which takes no `global`."""
    assigned = (target for node in tree.body if isinstance(node, ast.Assign) for target in node.targets)
    outer = {target.id for target in assigned if isinstance(target, ast.Name)}
    for function in (node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)):
        shared = outer - _bound_in(function)
        for node in ast.walk(function):
            match node:
                case ast.Subscript(ast.Name(name), _, ast.Store()) if name in shared:
                    yield node
                case ast.Call(ast.Attribute(ast.Name(name), method)) if name in shared and method in _CHANGES:
                    yield node


def _bound_in(tree: ast.AST) -> set[str]:
    found = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                found.add(name)
    return found


def _imports(tree: ast.Module) -> dict[str, str]:
    """What each imported name stands for."""
    found: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            within = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found |= {one.asname or one.name: within + one.name for one in node.names}
    return found


def _modules(path: str) -> Iterator[str]:
    parts = path.split(".")
    return (f"module:{'.'.join(parts[:length])}" for length in range(1, len(parts) + 1))


def _shapes(node: ast.AST) -> Iterator[str]:
    """What the class of a node does not tell."""
    if isinstance(node, _LOOPS) and any(isinstance(n, _LOOPS) and n is not node for n in ast.walk(node)):
        yield "nested loops"
    if getattr(node, "decorator_list", None):
        yield "decorator"
    if getattr(node, "annotation", None) or getattr(node, "returns", None):
        yield "annotation"
    match node:
        case ast.While(ast.Constant(value)) if value:
            yield "while true"
        case ast.ClassDef(bases=[_, *_]):
            yield "inheritance"
        case ast.Tuple(ctx=ast.Load()):
            yield "tuple"
        case ast.Tuple(ctx=ast.Store()):
            yield "unpacking"
        case ast.Subscript(_, ast.UnaryOp(ast.USub())):
            yield "negative index"
        case ast.Compare(_, [ast.In() | ast.NotIn()]):
            yield "membership"
        case ast.List([ast.List(), *_]) | ast.ListComp(ast.List() | ast.ListComp() | ast.BinOp(ast.List())):
            yield "nested lists"
        case ast.FunctionDef(_, taken, body):
            yield from ["defaults"] * bool(taken.defaults)
            yield from ["any arguments"] * bool(taken.vararg or taken.kwarg)
            yield from ["nested functions"] * any(isinstance(inner, _FUNCTIONS) for inner in body)
        case ast.Import([ast.alias(module), *_]) | ast.ImportFrom(str(module)):
            yield from ["third party"] * (module.partition(".")[0] not in sys.stdlib_module_names)


def _names(node: ast.AST, imports: dict[str, str], defined: set[str], bound: set[str]) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (sign for one in names for sign in _modules(one.name))
        case ast.ImportFrom(str(module), names):
            yield from (sign for one in names for sign in _modules(f"{module}.{one.name}"))
        case ast.Call(ast.Name(name)) | ast.keyword("key", ast.Name(name)) if name not in defined:
            yield from (f"call:{name}", f"call:{imports.get(name, name)}")
        case ast.Call(ast.Attribute(owner, name)) if name not in defined:
            yield f"method:{name}"
            if isinstance(owner, ast.Name) and owner.id not in bound:
                # A snippet often leaves its imports out.
                module = imports.get(owner.id, {"np": "numpy", "pd": "pandas"}.get(owner.id, owner.id))
                yield from (f"call:{owner.id}.{name}", f"call:{module}.{name}", *_modules(module))


def _is_a_value(statement: ast.stmt) -> bool:
    """As a program's output is, when it is shown in a block of its own."""
    return isinstance(statement, ast.Expr) and all(
        isinstance(n, ast.Constant | ast.List | ast.Tuple | ast.Set | ast.Dict | ast.Load)
        for n in ast.walk(statement.value)
    )


def uses_in(code: str, *, is_surely_code: bool) -> Iterator[Use]:
    """A line that cannot be parsed is read word by word, unless it may be a sentence or a program's output."""
    tree, lines, broken = parsed(code)
    tree.body = [statement for statement in tree.body if is_surely_code or not _is_a_value(statement)]

    def use(sign: str, node: ast.AST) -> Use:
        placed = node.iter if isinstance(node, ast.comprehension) else node
        if not isinstance(placed, ast.expr | ast.stmt | ast.arg | ast.keyword):
            return Use(sign, "")
        line = lines[placed.lineno - 1].encode()
        end = placed.end_col_offset if placed.end_lineno == placed.lineno else None
        start = 0 if isinstance(node, ast.Slice) else placed.col_offset
        return Use(sign, line[start:end].decode(errors="ignore"))

    imports, bound = _imports(tree), _bound_in(tree)
    defined = {node.name for node in ast.walk(tree) if isinstance(node, (*_FUNCTIONS, ast.ClassDef))}
    for node in ast.walk(tree):
        is_repair = isinstance(node, ast.If) and lines[node.lineno - 1].strip() == "if 0:"
        signs = (type(node).__name__, *_shapes(node), *_names(node, imports, defined, bound))
        yield from (use(sign, node) for sign in signs if not is_repair)
    yield from (use("recursion", call) for call in _recursive_calls(tree))
    yield from (use("global variable", node) for node in _changed_globals(tree))
    for line in broken if is_surely_code else ():
        yield from lexing.uses_in(line, "python")
