"""Puts together what the page should run for a message: its code, the files beside it, and its examples."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from textwrap import dedent
from typing import Literal

from meno.core.attachments import without_documents
from meno.core.runs import Run
from meno.programs.bare import code_among
from meno.programs.examples import Example, examples_in
from meno.programs.files import files_in
from meno.search.code_language import other_language
from meno.search.parts import blocks_of, without_boilerplate
from meno.search.subject import defined_in

Runnable = Literal["python", "javascript"]

TURNS_READ = 30
_MOST_EXAMPLES, _MOST_FUNCTIONS, _MOST_FILES = 50, 50, 20
# Of the earlier turns, the latest are read until their text comes to this.
_EARLIER_CHARS = 150_000
_NAMES: Mapping[str, Runnable] = {
    **dict.fromkeys(("python", "python3", "py", "py3"), "python"),
    **dict.fromkeys(("javascript", "js", "mjs", "node", "nodejs"), "javascript"),
}
_ASSERTS = re.compile(r"^[ \t]*assert\b.*", re.M)
_UNIT_ASSERTS = re.compile(r"^[ \t]*self\.assert.*", re.M)
_TRANSCRIPT = re.compile(r"\s*(?:>>>|\$ )")
_INDENTED = re.compile(r"^[ \t].*", re.M)
# What the workspace puts in the middle of a file that is too long to send (static/js/runner/report.js).
_CUT = re.compile(r"^\[… \d+ characters left out …\]$", re.M)
_ODD_CHARACTER = re.compile(r"U\+00A0|non-printable|invalid character", re.I)
_MISSING_NAME = re.compile(r"NameError|ReferenceError|not defined", re.I)


@dataclass(frozen=True)
class Program:
    language: Runnable
    # Empty if the message has none of its own. A reply is still checked against the rest.
    code: str
    # A name that nothing defines is then a bug, and not a sign that this is part of a longer program.
    whole: bool = False
    # Earlier versions, oldest first. They supply the functions and `assert` statements that `code` lacks.
    earlier: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    examples: Sequence[Example] = ()


@dataclass(frozen=True)
class Said:
    message: str
    run: Run | None = None


@dataclass(frozen=True)
class _Pasted:
    language: Runnable | None
    code: str
    files: dict[str, str]
    is_file: bool
    is_one_program: bool


def _loose_code(lines: Sequence[str], taken: set[int]) -> Iterator[tuple[str, str]]:
    """The label and text of each piece of code that is no attached file, output or transcript."""
    fenced = [block for block in blocks_of(lines) if block.span != block.content]
    start = 0
    for block in [*fenced, None]:
        stop = block.span.start if block else len(lines)
        bare = [lines[number] for number in range(start, stop) if number not in taken]
        yield from (("", dedent(code)) for code in code_among(bare))
        if block is None:
            return
        own, start = [lines[number] for number in block.content], block.span.stop
        text = dedent("\n".join(own))
        is_code = text.strip() and not _TRANSCRIPT.match(text) and (block.label or any(code_among(own)))
        if is_code and not block.is_output and not taken.intersection(block.content):
            yield block.label, text


def _is_one_program(pieces: Sequence[str]) -> bool:
    """Not two versions side by side, of which either may be the learner's, and not one with its middle cut out."""
    outer = Counter(name for code in pieces for name in defined_in(_INDENTED.sub("", code)))
    return max(outer.values(), default=1) == 1 and not any(map(_CUT.search, pieces))


def _main_among(files: Mapping[str, str]) -> str | None:
    """The last source file that no other imports."""
    sources = [name for name in files if PurePosixPath(name).suffix[1:].lower() in _NAMES]

    def is_imported(name: str) -> bool:
        imports = re.compile(rf"\b(?:import|from|require)\b.*\b{re.escape(PurePosixPath(name).stem)}\b")
        return any(imports.search(files[other]) for other in sources if other != name)

    return next((name for name in reversed(sources) if not is_imported(name)), None)


def _pasted(message: str, chosen: str) -> _Pasted:
    message = without_documents(message).replace("\ufeff", "")
    was_run = without_boilerplate(message) != message
    if not was_run and not _ODD_CHARACTER.search(message):
        # Copying from a page puts them in, so they are seldom in the learner's own file.
        message = message.replace("\xa0", " ")
    attached = [file for file in files_in(message) if file.attached]
    files = {PurePosixPath(file.name).name: file.text for file in attached if not file.document}
    loose = list(_loose_code(message.splitlines(), {number for file in attached for number in file.span}))
    main = _main_among(files)
    labels = [*([PurePosixPath(main).suffix[1:].lower()] if main else []), *(label for label, _ in loose)]
    language = next((_NAMES[label] for label in labels if label in _NAMES), None)
    if language is None:
        unlabelled = "\n".join(code for label, code in loose if not label)
        found = unlabelled and (other_language(unlabelled, chosen) or other_language(message, chosen))
        language = _NAMES.get(found or chosen)
    pieces = [files[main]] if main else []
    pieces += [code for label, code in loose if not label or _NAMES.get(label) == language]
    return _Pasted(language, "\n".join(pieces), files, bool(main) or was_run, _is_one_program(pieces))


def _latest(earlier: Sequence[Said]) -> list[Said]:
    kept, room = [], _EARLIER_CHARS
    for said in reversed(earlier[-TURNS_READ:]):
        if (room := room - len(said.message)) < 0:
            break
        kept.append(said)
    return kept[::-1]


def _examples(said: Said, functions: Sequence[str], language: Runnable) -> list[Example]:
    text = said.message
    if without_boilerplate(text) != text:
        # What a program printed in the workspace is not what it should give.
        lines = text.splitlines()
        printed = {number for block in blocks_of(lines) if block.is_output for number in block.span}
        text = "\n".join(line for number, line in enumerate(lines) if number not in printed)
    if language == "python":
        # These are run where they stand.
        text = _ASSERTS.sub("", _UNIT_ASSERTS.sub("", text) if "TestCase" in text else text)
    return examples_in(text, functions)


def _versions(code: str, before: Sequence[_Pasted]) -> list[str]:
    """The latest program that this one is a version or a user of, after the latest one with tests for it."""
    # Every other program has a `main`.
    names = {*defined_in(code), *re.findall(r"(\w+)\(", code)} - {"main", "__init__"}
    related = [one.code for one in before if one.code and (not code or names & {*defined_in(one.code)})]
    own = {*defined_in(code), *defined_in("".join(related[-1:]))} - {"main"}

    def asserted(version: str) -> set[str]:
        return {*re.findall(r"\w+", " ".join(_ASSERTS.findall(version) + _UNIT_ASSERTS.findall(version)))}

    tested = [one.code for one in before if own & asserted(one.code)]
    return list(dict.fromkeys([*tested[-1:], *related[-1:]]))


def program_for(message: str, language: str, earlier: Sequence[Said] = ()) -> Program | None:
    """`earlier` is the conversation before it, oldest first. None unless it is about Python or JavaScript."""
    new, earlier = _pasted(message, language), _latest(earlier)
    if new.language is None:
        return None
    before = [one for said in earlier if (one := _pasted(said.message, language)).language == new.language]
    versions = _versions(new.code, before)
    functions = [*dict.fromkeys(defined_in("\n".join([new.code, *versions, *new.files.values()])))]
    functions = functions[:_MOST_FUNCTIONS]
    examples = {
        "".join(example.call.split()): replace(example, sure=True)
        for said in earlier
        for example in _examples(said, functions, new.language)
        # One that its own code did not meet was the task. So was one that came before any code.
        if example.sure or (said.run and said.run.is_failure) or not _pasted(said.message, language).code
    }
    own = _examples(Said(message), functions, new.language)
    for example in own:
        if example.sure or "".join(example.call.split()) not in examples:
            examples["".join(example.call.split())] = example
    # "f(3) should be 6" asks about the code that is already there.
    code = new.code or (versions.pop() if own and versions else "")
    if not new.is_one_program:
        code, versions = "", [*versions, code]
    files = {name: text for one in (*before, new) for name, text in one.files.items()}
    return Program(
        new.language,
        code,
        new.is_file or bool(_MISSING_NAME.search(message)),
        versions,
        dict(list(files.items())[-_MOST_FILES:]),
        list(examples.values())[-_MOST_EXAMPLES:],
    )
