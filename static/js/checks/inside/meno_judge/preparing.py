"""Reads a program's syntax tree, and rewrites it so that its loops and `assert` statements can be counted."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator, Sequence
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
    """A function called `check_age` that takes or returns something is the program's own."""
    return (
        isinstance(node, ast.FunctionDef)
        and node.name.lower().startswith(("test", "check"))
        and not (node.args.args and node.name.lower().startswith("check_"))
        and not any(isinstance(part, ast.Return) and part.value for part in ast.walk(node))
    )


def is_example(node: ast.AST) -> bool:
    """`assert age > 0` guards the program's data, and that it holds does not show the program to be right."""
    if not isinstance(node, ast.Assert):
        return False
    calls = (part.func for part in ast.walk(node.test) if isinstance(part, ast.Call))
    if any(not hasattr(builtins, getattr(called, "id", "")) for called in calls):
        return True
    if isinstance(node.test, ast.Compare):
        return isinstance(node.test.ops[0], ast.Eq | ast.Is | ast.In)
    return "isinstance" not in used_names([node.test])


class _Counting(ast.NodeTransformer):
    """Loops and calls tick. An `assert` outside the program's own functions becomes an example."""

    def __init__(self, counts_asserts: bool, noted: Collection[str]) -> None:
        self._counts_asserts, self._noted = counts_asserts, noted

    def visit_Call(self, node: ast.Call) -> ast.expr:
        text = ast.unparse(node) if self._noted else ""
        self.generic_visit(node)
        if text not in self._noted:
            return node
        return ast.copy_location(
            ast.Call(ast.Name("__gave__", ast.Load()), [ast.Constant(text), node], []), node
        )

    def _ticking(self, node: ast.For | ast.While | ast.FunctionDef) -> ast.stmt:
        self.generic_visit(node)
        has_docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None
        node.body.insert(has_docstring, ast.copy_location(_call("__tick__"), node))
        return node

    visit_For = visit_While = _ticking

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        outside = self._counts_asserts, self._noted
        self._counts_asserts, self._noted = self._counts_asserts and _is_test(node), ()
        self._ticking(node)
        self._counts_asserts, self._noted = outside
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        if not self._counts_asserts or not is_example(node):
            return node
        test = node.test
        wanted: ast.expr = ast.Constant(None)
        if isinstance(test, ast.Compare) and len(test.ops) == 1 and isinstance(test.ops[0], ast.Eq):
            # The side that names nothing is what is expected, also in `assert 3 == add(1, 2)`.
            test, value = sorted([test.left, test.comparators[0]], key=lambda side: not used_names([side]))
            wanted = _thunk(value)
        example = _call(
            "__example__", ast.Constant(ast.unparse(test)), _thunk(test), wanted, ast.Constant(node.lineno)
        )
        return ast.copy_location(example, node)


def compiled(
    statements: Sequence[ast.stmt], name: str, *, counts_asserts: bool, noted: Collection[str]
) -> CodeType:
    """The statements are changed in place. What the `noted` calls give outside any function is reported."""
    tree = _Counting(counts_asserts, noted).visit(ast.Module(list(statements), []))
    code: CodeType = compile(ast.fix_missing_locations(tree), name, "exec")
    return code


def _nodes(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def bound_names(statements: Sequence[ast.stmt]) -> Iterator[str]:
    """`n += 1` and `n = n + 1` do not count: they need an `n` from elsewhere."""
    updated = {
        target
        for node in _nodes(statements)
        if isinstance(node, ast.AugAssign | ast.Assign)
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(node, ast.AugAssign) or getattr(target, "id", "") in used_names([node.value])
    }
    for node in _nodes(statements):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load) and node not in updated:
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, DEFINITIONS):
            yield node.name


def used_names(statements: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in _nodes(statements) if isinstance(node, ast.Name)}


def defined_names(statements: Sequence[ast.stmt]) -> set[str]:
    return {node.name for node in statements if isinstance(node, DEFINITIONS)}


def assigned_names(statements: Sequence[ast.stmt]) -> set[str]:
    """The variables of the program itself, outside its functions."""
    return set(bound_names([node for node in statements if not isinstance(node, DECLARATIONS)]))


def constants_of(statements: Sequence[ast.stmt]) -> set[str]:
    """The variables that the program sets for its functions to read."""
    functions = [node for node in statements if isinstance(node, DEFINITIONS)]
    return assigned_names(statements) & (used_names(functions) - set(bound_names(functions)))


def must_end(statements: Sequence[ast.stmt]) -> bool:
    """Its only loops go over a `range`, and no function calls itself."""
    return not any(
        isinstance(node, ast.While)
        or (isinstance(node, ast.For) and not ast.unparse(node.iter).startswith("range("))
        or (isinstance(node, ast.FunctionDef) and node.name in used_names(node.body))
        for node in _nodes(statements)
    )


def is_outline(statements: Sequence[ast.stmt]) -> bool:
    """`...` stands for lines that are left out."""
    return any(
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and node.value.value is ...
        for node in _nodes(statements)
    )


def has_tests(statements: Sequence[ast.stmt]) -> bool:
    outside = (node for node in statements if _is_test(node) or not isinstance(node, DEFINITIONS))
    return any(map(is_example, _nodes(outside)))


def with_tests_called(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Those that pytest would call, if the program does not call them itself."""
    used = used_names(statements)
    tests = [node for node in statements if isinstance(node, ast.FunctionDef) and _is_test(node)]
    due = [test for test in tests if test.name.startswith("test") and not test.args.args]
    return [
        *statements,
        *(ast.copy_location(_call(test.name), test) for test in due if test.name not in used),
    ]
