"""Reads a program's syntax tree, and rewrites it so that its loops and `assert` statements can be counted."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from types import CodeType

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# What can be run without the program doing anything.
DECLARATIONS = (*DEFINITIONS, ast.Import, ast.ImportFrom)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)


def _call(name: str, *arguments: ast.expr) -> ast.stmt:
    return ast.Expr(ast.Call(ast.Name(name, ast.Load()), list(arguments), []))


def _thunk(body: ast.expr) -> ast.expr:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), body)


def _is_test(node: ast.AST) -> bool:
    """A function called `check_age` that returns something is the program's own."""
    return (
        isinstance(node, ast.FunctionDef)
        and node.name.lower().startswith(("test", "check"))
        and not any(isinstance(part, ast.Return) and part.value for part in ast.walk(node))
    )


class _Counting(ast.NodeTransformer):
    """Loops and calls tick. An `assert` outside the program's own functions becomes an example."""

    def __init__(self, counts_asserts: bool) -> None:
        self._counts_asserts = counts_asserts

    def _ticking(self, node: ast.For | ast.While | ast.FunctionDef) -> ast.stmt:
        self.generic_visit(node)
        has_docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None
        node.body.insert(has_docstring, ast.copy_location(_call("__tick__"), node))
        return node

    visit_For = visit_While = _ticking

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        outside = self._counts_asserts
        self._counts_asserts = outside and _is_test(node)
        self._ticking(node)
        self._counts_asserts = outside
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        if not self._counts_asserts:
            return node
        test = node.test
        wanted: ast.expr = ast.Constant(None)
        if isinstance(test, ast.Compare) and len(test.ops) == 1 and isinstance(test.ops[0], ast.Eq):
            wanted, test = _thunk(test.comparators[0]), test.left
        example = _call("__example__", ast.Constant(ast.unparse(test)), _thunk(test), wanted)
        return ast.copy_location(example, node)


def compiled(statements: Sequence[ast.stmt], name: str, *, counts_asserts: bool) -> CodeType:
    """The statements are changed in place."""
    tree = _Counting(counts_asserts).visit(ast.Module(list(statements), []))
    code: CodeType = compile(ast.fix_missing_locations(tree), name, "exec")
    return code


def _nodes(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def bound_names(statements: Sequence[ast.stmt]) -> Iterator[str]:
    for node in _nodes(statements):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, DEFINITIONS):
            yield node.name


def used_names(statements: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in _nodes(statements) if isinstance(node, ast.Name)}


def defined_names(statements: Sequence[ast.stmt]) -> set[str]:
    return {node.name for node in statements if isinstance(node, DEFINITIONS)}


def has_tests(statements: Sequence[ast.stmt]) -> bool:
    outside = (node for node in statements if _is_test(node) or not isinstance(node, DEFINITIONS))
    return any(isinstance(node, ast.Assert) for node in _nodes(outside))


def with_tests_called(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Those that pytest would call, if the program does not call them itself."""
    used = used_names(statements)
    tests = [node for node in statements if isinstance(node, ast.FunctionDef) and _is_test(node)]
    due = [test for test in tests if test.name.startswith("test") and not test.args.args]
    return [
        *statements,
        *(ast.copy_location(_call(test.name), test) for test in due if test.name not in used),
    ]
