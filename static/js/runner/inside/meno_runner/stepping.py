"""Records a program's call stack and objects at each step. static/js/runner/steps.js describes a step."""

import dis
import json
import sys
import types
from collections import deque
from itertools import islice

MOST_FRAMES, MOST_THINGS, MOST_SLOTS, MOST_CHARS = 12, 40, 30, 120
# The page ends the run at 1,000. This keeps an endless loop from flooding it meanwhile.
_MOST_STEPS = 1000
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range)
_DEFINITIONS = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, type)
_RETURNING = ("RETURN_VALUE", "RETURN_CONST", "YIELD_VALUE")
# These end by a StopIteration that is no news to a learner.
_LOOPING = ("FOR_ITER", "END_FOR", "SEND", "END_SEND")
_MODULE = "<module>"
# `inspect.CO_OPTIMIZED`, which only functions have. That module is slow to import.
_OPTIMIZED = 1


def _text(value, write=repr):
    try:
        text = write(value[: MOST_CHARS + 1] if type(value) in (str, bytes) else value)
    except Exception:
        return f"<{type(value).__name__}>"
    return text if len(text) <= MOST_CHARS else f"{text[:MOST_CHARS]}…"


def _is_shown(name):
    return isinstance(name, str) and name.isidentifier() and not (name[:2] == name[-2:] == "__")


class _Snapshot:
    """The objects that one step's variables lead to. None of the learner's own methods is called to show them."""

    def __init__(self, number_of, is_learners):
        self._number_of, self._is_learners = number_of, is_learners
        self._found = {}
        self._waiting = deque()

    def value(self, value):
        kind = type(value)
        if kind in _PLAIN:
            return _text(value)
        if issubclass(kind, _DEFINITIONS):
            word = "class" if issubclass(kind, type) else "function" if callable(value) else "module"
            return f"{word} {value.__name__}"
        if id(value) not in self._found:
            if len(self._found) >= MOST_THINGS:
                return f"{kind.__name__} …"
            self._found[id(value)] = self._number_of(value)
            self._waiting.append(value)
        return self._found[id(value)]

    def slots(self, pairs, count):
        slots = [[name, self.value(value)] for name, value in islice(pairs, MOST_SLOTS)]
        return {"slots": slots, "more": count - len(slots)}

    def _contents(self, thing):
        kind = type(thing)
        if issubclass(kind, dict):
            pairs = ((self.value(key), value) for key, value in dict.items(thing))
            return {"shape": "mapping", **self.slots(pairs, dict.__len__(thing))}
        for base in (list, tuple, deque, set, frozenset):
            if issubclass(kind, base):
                pairs = ((str(index), item) for index, item in enumerate(base.__iter__(thing)))
                shape = "set" if base in (set, frozenset) else "sequence"
                return {"shape": shape, **self.slots(pairs, base.__len__(thing))}
        if not self._is_learners(kind):
            return {"shape": "text", "text": _text(thing)}
        state = object.__getstate__(thing)
        parts = state if isinstance(state, tuple) else [state]
        pairs = [pair for part in parts if part for pair in part.items() if _is_shown(pair[0])]
        return {"shape": "attributes", **self.slots(pairs, len(pairs))}

    def things(self):
        while self._waiting:
            thing = self._waiting.popleft()
            yield {"number": self._found[id(thing)], "kind": type(thing).__name__, **self._contents(thing)}


class Recorder:
    """While it is entered, `send` gets each step of the code under `home`, as JSON."""

    def __init__(self, home, send):
        self._home, self._send = f"{home}/", send
        self._numbers, self._held = {}, []
        self._count = 0

    def __enter__(self):
        sys.settrace(self._trace)

    def __exit__(self, *_):
        sys.settrace(None)

    def _number_of(self, thing):
        if id(thing) not in self._numbers:
            self._numbers[id(thing)] = len(self._numbers) + 1
            # So that no later object gets its id. But a file must still close when the program lets go of it.
            if not hasattr(type(thing), "__del__"):
                self._held.append(thing)
        return self._numbers[id(thing)]

    def _is_learners(self, kind):
        return str(getattr(sys.modules.get(kind.__module__), "__file__", "")).startswith(self._home)

    def _stack(self, frame):
        stack = []
        while frame:
            if frame.f_code.co_filename.startswith(self._home):
                stack.append(frame)
            frame = frame.f_back
        return stack[::-1]

    def _frame(self, frame, snapshot, extra=()):
        code = frame.f_code
        file = code.co_filename.removeprefix(self._home)
        # Inside a comprehension, a module's locals are only that comprehension's.
        variables = {**frame.f_globals, **frame.f_locals} if code.co_name == _MODULE else frame.f_locals
        pairs = [*extra, *(pair for pair in variables.items() if _is_shown(pair[0]))]
        name = file if code.co_name == _MODULE else code.co_qualname.replace("<locals>.", "")
        return {"name": name, "file": file, "line": frame.f_lineno, **snapshot.slots(pairs, len(pairs))}

    def _trace(self, frame, event, given):
        code = frame.f_code
        # Python writes an `__annotate__` function for type hints, under the learner's file name.
        is_learners = code.co_filename.startswith(self._home) and code.co_name != "__annotate__"
        if not is_learners or self._count >= _MOST_STEPS:
            return None
        stack, detail, extra = self._stack(frame), "", []
        # A module and a class body run line by line, but nobody calls them.
        is_function = code.co_flags & _OPTIMIZED
        operation = dis.opname[code.co_code[frame.f_lasti]]
        if event == "return":
            # A frame that an exception leaves also "returns".
            if operation not in _RETURNING:
                return self._trace
            if len(stack) == 1 and code.co_name == _MODULE:
                event = "end"
            elif is_function:
                event = "yield" if operation == "YIELD_VALUE" else event
                extra = [(f"{event}s", given)]
        elif event == "exception":
            if given[0] is StopIteration and operation in _LOOPING:
                return self._trace
            detail = f"{given[0].__name__}: {_text(given[1], str)}"
        if is_function or event not in ("call", "return"):
            self._record(stack, event, detail, extra)
        return self._trace

    def _record(self, stack, event, detail, extra):
        self._count += 1
        hidden = max(0, len(stack) - MOST_FRAMES)
        *outer, inner = stack[:1] + stack[1 + hidden :]
        snapshot = _Snapshot(self._number_of, self._is_learners)
        frames = [*(self._frame(frame, snapshot) for frame in outer), self._frame(inner, snapshot, extra)]
        step = {"event": event, "detail": detail, "hidden": hidden, "frames": frames}
        self._send(json.dumps(step | {"things": list(snapshot.things())}))
