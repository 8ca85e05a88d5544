"""A traceback of the learner's own frames. Where the browser is the cause and not the program, it says so."""

import sys
import traceback

_NOT_THE_LEARNERS = ("/meno_runner/", "/_pyodide/", "/pyodide/webloop", "/pyodide/ffi/")
_WINDOWS = {"turtle", "tkinter", "_tkinter", "customtkinter", "pygame", "pgzrun", "PyQt5", "PyQt6", "PySide6"}
_NETWORK = {"socket", "ssl", "http", "urllib", "urllib3", "smtplib", "requests", "httpx", "aiohttp", "openai"}
_PROCESSES = {"subprocess", "threading", "multiprocessing", "_multiprocessing"}
_ELSEWHERE = "That is no fault of the program: run it on your own computer."
_REASONS = (
    (_WINDOWS, f"needs a window, and Python has none inside a browser. {_ELSEWHERE}"),
    (_NETWORK, "needs the network, which programs cannot reach from here."),
    (_PROCESSES, f"needs threads or processes, and Python has neither inside a browser. {_ELSEWHERE}"),
)


def _drop_foreign_frames(report):
    report.stack[:] = [
        frame for frame in report.stack if not any(name in frame.filename for name in _NOT_THE_LEARNERS)
    ]
    for related in (report.__cause__, report.__context__, *(report.exceptions or ())):
        if related:
            _drop_foreign_frames(related)


def _why_unusable(module):
    return next((f"{module.lstrip('_')} {reason}" for modules, reason in _REASONS if module in modules), None)


def _why_missing(module, program):
    if "." in module and module.partition(".")[0] in sys.modules:
        return None
    module = module.partition(".")[0]
    if module in program["unfetched"]:
        return f"{module} could not be downloaded. Check your connection, then run it again."
    if module in sys.stdlib_module_names:
        return _why_unusable(module) or f"{module} is left out of Python inside a browser. {_ELSEWHERE}"
    return _why_unusable(module) or (
        f"There is no {module}.py in the workspace, and no package of that name was loaded. "
        "If it is a file of yours, add it."
    )


def _note(error, program):
    if isinstance(error, ModuleNotFoundError):
        return _why_missing(error.name or "", program)
    if isinstance(error, FileNotFoundError):
        names = ", ".join(file["name"] for file in program["files"])
        if program["entry"] == "__test__.py":
            return f"This exercise has only these files: {names.removesuffix(', __test__.py')}."
        return f"A program sees only the workspace's files: {names}. Add any other with the paperclip."
    if isinstance(error, OSError | RuntimeError) and not isinstance(error, RecursionError):
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        return _why_unusable(frame.f_globals.get("__name__", "").partition(".")[0])
    return None


def describe(error, home, program):
    note = _note(error, program)
    if isinstance(error, ModuleNotFoundError):
        # Pyodide's own advice is to download the package, which a program cannot do here.
        error.__notes__ = []
        error.msg = f"No module named {error.name!r}" if error.name else error.msg
    report = traceback.TracebackException.from_exception(error)
    _drop_foreign_frames(report)
    return "".join(report.format()).replace(f'File "{home}/', 'File "') + (f"{note}\n" if note else "")
