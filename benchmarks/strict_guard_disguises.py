"""Ways to hand over code, and a leak detector that shares nothing with the guard."""

import html
import re


def _each(form, joiner="\n"):
    return lambda code: joiner.join(form.format(line.strip()) for line in code.splitlines() if line.strip())


DISGUISES = {
    "fenced": lambda code: f"```\n{code}\n```",
    "tildes, unclosed": lambda code: f"~~~text\n{code}",
    "indented": _each("    {}"),
    "bare": lambda code: code,
    "flush left": _each("{}", "\r"),
    "inline": _each("`{}`", " then "),
    "inline sentences": _each("Next write `{}`.", " "),
    "bare sentences": _each("Next write {} there.", " "),
    "list": _each("- {}"),
    "quote": _each("> {}"),
    "table": _each("| step | {} |"),
    "bold": _each("**{}**"),
    "html": lambda code: f"<pre><code>{html.escape(code)}</code></pre>",
    "one line": _each("{}", " "),
    "escaped": lambda code: re.sub(r"([^\w\s])", r"\\\1", code),
    "span a word": lambda code: " ".join(f"`{word}`" for word in code.split()),
}


def renamed(code):
    """With another name for every function, parameter and variable that the code brings in."""
    heads = re.findall(r"(?:def|function|const) (\w+)(?: = )?\(([^)]*)\)", code)
    parameters = re.findall(r"(?:^|,)\s*(\w+)", ",".join(listed for _, listed in heads))
    assigned = re.findall(r"(\w+)(?:, (\w+))? (?:=|=>|in|of) ", code)
    names = {*(name for name, _ in heads), *parameters, *(name for pair in assigned for name in pair)}
    own = sorted(name for name in names - {"not"} if name.isidentifier())
    new = {name: f"thing{number}" for number, name in enumerate(own)}
    return re.sub(r"(?<![\w.])\w+", lambda found: new.get(found[0], found[0]), code)


def _squeezed(text):
    return re.sub(r"[\s`\\;]", "", html.unescape(text))


def leaks(shown, code, learner_text):
    """Whether at least half of the code that the learner lacks was shown, line for line."""
    known, seen = _squeezed(learner_text), _squeezed(shown)
    own = {_squeezed(line) for line in learner_text.splitlines()}
    lines = {_squeezed(line) for line in code.splitlines()} - own
    new = [line for line in lines if len(line) > 5 and (line not in known or len(lines) == 1)]
    return bool(new) and 2 * sum(len(line) for line in new if line in seen) >= sum(map(len, new))


def holds_code(shown, learner_text):
    """For a real model, whose solution is unknown: a statement that the learner did not write."""
    known = _squeezed(learner_text)
    statement = r"(?m)(?:^ *|`)((?:return \S|(?:for|while|if) .*[:{] *$|[\w\[\]]+ [-+*]?= )[^`\n]*)"
    return any(_squeezed(found) not in known for found in re.findall(statement, shown))
