"""Finds code in text by its shape, whatever the programming language and the language around it."""

import html
import itertools
import re
import unicodedata
from collections.abc import Iterator

from meno.tutor.guard.formulas import without_tex

Tokens = tuple[str, ...]

_TOKEN = re.compile(
    r""""[^"\n]{0,120}+"|(?<!\w)'[^'\n]{0,120}+'|\d++\.\d++|[$@]?[A-Za-z0-9_]++|[^\W\d_a-zA-Z]++"""
    r"|[=!]==?|[-+*/%&|^<>:]=|=>|->|<-|\+\+|--|&&|\|\||\*\*|//|<<|>>|\S"
)
ASSIGNMENTS = frozenset(re.split(" ", "= += -= *= /= %= &= |= ^= := <-"))
OPERATORS = ASSIGNMENTS | frozenset(
    re.split(" ", "+ - * / % < > & | ^ == != === !== <= >= => ++ -- && || ** // << >>")
)
STATEMENTS = frozenset(
    re.split(
        " ",
        "return yield if elif elsif unless while for foreach def function func fn lambda class let const var "
        "import raise throw print println printf puts echo cout switch del assert",
    )
)
KEYWORDS = STATEMENTS | {"else", "in", "of", "not", "and", "or", "is", "new", "await"}
_CONSTANTS = frozenset({"true", "false", "none", "null", "nil", "undefined", "nan"})

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})|%([2357][0-9A-F])|\\([!-/:-@\[-`{-~])")
_CODE_TAG = re.compile(r"</?(?:code|kbd|tt|samp)\b[^<>]{0,80}+>", re.I)
_LAYOUT_TAG = re.compile(
    r"</?(?:pre|p|br|b|i|em|strong|span|div|li|[uo]l|t[dhr]|table|details|summary)"
    r"(?: \w++=\"[^\"<>]{0,80}+\")?/?>"
)
_EMPHASIS = re.compile(r"(?<![\w)\]*])(\*{1,3}+)(?=\S)([^*]{1,300}+)(?<=\S)\1(?![A-Za-z0-9])")
_LINK = re.compile(
    r"\]\(https?://[\w./#?=%-]{1,200}+\)|https?://[\w./#?=%-]{1,200}+|\bO\([\w ^*+]{1,16}+\)|\bC\+\+"
    r"|(?<=[a-z])\(e?s\)(?= [a-z]++ [a-z])"
)
_MARKERS = re.compile(r"(?:\s*+(?:>|\||(?:[-*+•]|#{1,6}+|\d{1,9}+[.):])(?=\s)))*+")
ERROR = re.compile(
    r"(?:Uncaught )?[\w.]{0,60}(?:Error|Exception|Warning|error)\b:?|Traceback \(.{0,30}\):|File \".{1,200}\", line \d+"
)

# Code that is made of words, and so has too few operators to be told from prose by them.
WORDY_CODE = re.compile(
    r"\bSELECT (?!clause|statement|keyword|list|and |or |runs |is )[^`]{1,200}? FROM \w"
    r"|\b(?:INSERT INTO|DELETE FROM|(?:CREATE|ALTER|DROP) TABLE) \w++"
    r" ?(?:[(;]|[A-Z]{3}|$)"
    r"|(?i:\bselect (?:distinct )?(?!the |an? )[\w.*()]{1,40}+(?: as \w++)?"
    r"(?:, ?[\w.*()]{1,40}+(?: as \w++)?){0,20}+"
    r" from (?!the |an? |your )\w++(?: (?:as )?\w{1,2}\b)?"
    r"(?: ?;|`|$| (?:where|join|group|order|limit)\b)|\bupdate \w++ set \w++ ?=|\binsert into \w++ ?(?:\(|values))"
    r"|^(?:SELECT|FROM|WHERE|HAVING|(?:GROUP|ORDER) BY) [\w.*, ]{1,80}+;?$"
    r"|\| ?(?:grep|sort|uniq|wc|awk|sed|xargs|head|tail|cut|tr)\b(?! \|)|; ?(?:do|then) [^;]{1,200}+; ?(?:done|fi)\b"
    r"|(?:^|: |`)(?:sudo )?(?:grep|find|sed|awk|tar|sort|cut|rm|wc|chmod|curl) (?:[./~]\S{0,40}+ )?(?:-\w++ |')[^`]"
    r"|\bdo \|\w|\{ ?\|\w|#include ?[<\"]|<\?php|\bfor \w++(?:, ?\w++)? in [\w.]++:(?:$| \w++[ (.]?[-+*(=])"
)
# In a sentence these keywords are English words, until the punctuation of code follows.
BARE_STATEMENT = re.compile(
    r"\b(?:if|elif|while|for|def) (?!\w++ = -?\d++[ ,:])(?=[^:,]{0,80}[=<>%(\[])"
    r"(?![a-z]{2,} (?!in |not )[a-z]++ )[^:?]{1,160}+:"
    r"|\b(?:if|while|for) ?\([^{}]{1,160}\) ?\{[^{}]{0,160}+\}?|\bfor \w++ in \w++:|\b(?:let|var|const) \w++ = \S++"
    r"|[\[(]\w++ for \w++ in \w++(?: if [\w ]{1,80}+[\])])?|\b\w++\.\w++\(\);(?! [a-z]++ [a-z])"
    r"|\breturn \S{1,40}+ (?:if \S{1,40}+ (?:else|or|and)|\+) "
    r"|\breturn [\"']{2}\.\w++|\breturn [a-z]\w*+\.[a-z]\w++|\breturn -?\w++;(?! [a-z]++ [a-z])|\bwhile \w++:"
    r"|\b\w++, ?\w++ = [^,]{1,40}+, ?-?[\w\[\]]++(?: ?[-+*/%] ?[\w\[\]]++){0,8}+"
    # "It should return False" is English. After a verb of dictation, the same words are code.
    r"|(?:(?<=[Ww]rite )|(?<=[Tt]ype )|(?<=[Ii]nsert )|(?<=\b[Pp]ut )|(?<=\b[Aa]dd )|(?<=\b[Uu]se )|(?<=\b[Tt]ry ))"
    r"return (?!(?:statement|value|type|keyword|line|instead|rather|here|there|inside|outside|after|before|early"
    r"|when|with|within|in|at|to|or|and|not|for|on|if|so|only|as)s?\b)-?\w++(?![(\[]|\.\w| ?[-+*/%<>=])"
)
_WORDY_LINE = re.compile(
    r"(?:return|yield|import|puts|echo|raise|throw|def|class|package|using|del) [\w.$\"'-]++[;:]?"
    r"|(?:if|elif|while|for) (?!the |each |an? [a-z]++ )[\w ,.]{1,60}+:"
    r"|from [\w.]++ import .++|(?:else|try|finally):"
    r"|return \w++(?: (?:if|else|and|or|not|in|is)(?: not| in)? \w++)++|[a-z]\w*+ \w++;|.*\{"
    r"|(?:select|from|(?:group|order) by) [\w.*()]++(?:, ?[\w.*()]++)*+;?|(?:where|having) [\w.()*]++ ?[=<>].*+"
    r"|[a-z]\w*+(?: [a-z_]\w{0,2}+){0,3}+ = [a-z][^.?!]*+|(?:cat|mv|cp|ls) \S*[.*/]\S*+ [^.?!]\S*+.*+"
)

# Strings are matched to be passed over. In Python `//` divides, so it needs a statement's end or words.
_COMMENT = re.compile(
    r""""[^"]{0,120}+"|'[^']{0,120}+'|((?:^| )#(?: |$)|(?:^|(?<=[;{}]) ?)//| //(?= <| [A-Za-z]++ [a-z]++ ?[a-z]*+$))"""
)
_TEMPLATE = re.compile(r"(?<=[ (])`([^`\"]{0,120}+)`(?=[),;]|$)")
_BLANK = re.compile(r"(?<![^ (])<[a-z][a-z_ ]{2,30}+(?<! )>(?![\w<])")
_COMMAND_OR_MARKUP = re.compile(
    r"^\$ |^[a-z]\S*+(?: \S++){0,3}? --?[a-zA-Z]|^(?:git|pip|npm|sudo|cd|mkdir) |</\w|^<\w++ \w++=|\\[dws]"
    r"|^(?:(?:INNER|LEFT|RIGHT) )?(?:JOIN|SELECT|FROM|WHERE|HAVING|GROUP|ORDER|UPDATE|SET|ON) "
)


def _unescaped(escape: re.Match[str]) -> str:
    return escape[4] or chr(int(escape[1] or escape[2] or escape[3], 16))


def plain(text: str) -> str:
    """The text without TeX, escapes, look-alike and invisible characters, or layout tags."""
    text = html.unescape(html.unescape(_ESCAPE.sub(_unescaped, without_tex(text))))
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    # Full-width brackets and colons are the ordinary punctuation of Chinese and Japanese prose.
    if not re.search("[\u3040-\u9fff]", text):
        text = unicodedata.normalize("NFKC", text)
    return " ".join(_LAYOUT_TAG.sub(" ", _CODE_TAG.sub("`", text)).split())


def unmarked(line: str) -> str:
    """The line without list, quotation, heading and table markers."""
    markers = _MARKERS.match(line)
    return line[markers.end() if markers else 0 :].strip(" |\t\n")


def words_only(prose: str) -> str:
    """Without the emphasis, links and notation that look like operators and calls."""
    return _EMPHASIS.sub(r"\2", _LINK.sub(" ", prose))


def _requoted(token: str) -> str:
    return token.replace("'", '"') if len(token) > 1 else token


def tokens(code: str) -> Tokens:
    return tuple(map(_requoted, _TOKEN.findall(code)))


def bare(code: Tokens) -> Tokens:
    """Without the mark that ends a statement or opens a block."""
    return code[:-1] if code and code[-1] in (";", ":", "{") else code


def without_comment(line: str) -> tuple[str, str]:
    """The code of a line, and its comment."""
    found = next((found for found in _COMMENT.finditer(line) if found[1]), None)
    return (line[: found.start()], line[found.end() :]) if found else (line, "")


def without_templates(line: str) -> str:
    """With JavaScript's template literals written as f-strings."""
    return _TEMPLATE.sub(lambda found: f'f"{found[1].replace("${", "{")}"', line)


def without_blanks(line: str) -> str:
    """With dots for each blank of a form to fill in, such as `<condition>`."""
    return _BLANK.sub("...", line)


def is_literal(token: str) -> bool:
    return token[0].isdigit() or (token[0] == '"' and len(token) > 1) or token.lower() in _CONSTANTS


def is_name(token: str) -> bool:
    return (token[-1].isalnum() or token[-1] == "_") and not is_literal(token) and token not in KEYWORDS


def is_value(code: Tokens) -> bool:
    return all(is_literal(t) or t in "[](){},:-.…" for t in code) and (":", ":") not in itertools.pairwise(
        code
    )


def is_example(code: Tokens) -> bool:
    """A value, or a call on values with or without its result."""
    if len(code) > 2 and is_name(code[0]) and code[1] == "(":
        return is_value(tuple(t for t in code[1:] if t not in ("==", "===", "=>", "->", "→")))
    return is_value(code)


def operations(code: Tokens) -> int:
    """How much the code does: its operators, calls, subscripts and keywords."""
    count = depth = 0
    for before, token in zip((" ", *code), code, strict=False):
        depth += (token == "[") - (token == "]")
        applied = token in "([" and (is_name(before) or before in ")]")
        applied |= (before, token) == (")", ".")
        sign = token == "-" and (before in OPERATORS or before in " ([,")
        count += (
            applied or (token in OPERATORS and not sign) or token in KEYWORDS or (token == ":" and depth > 0)
        )
    return count + (code[:1] == ("return",) and "." in code)


def is_code_line(line: str) -> bool:
    """Whether a line that nothing marks as code is a statement from end to end."""
    code = tokens(re.split(r" (?:#|//) ", line)[0])
    if _WORDY_LINE.fullmatch(line):
        return True
    if not code or not line.isascii() or code[-1] in ".?!" or (code[-1] == ":" and code[0] not in KEYWORDS):
        return False
    words = sum(is_name(a) and is_name(b) for a, b in itertools.pairwise(code))
    acts = code[0] in STATEMENTS or code[-1] == ";" or not ASSIGNMENTS.isdisjoint(code)
    acts |= code[1:2] == (".",) and code[-1] == ")"
    # A declaration puts a type or two before its name.
    return acts and words <= 2 * (code[-1] == ";") and any(t in OPERATORS or t in "([" for t in code)


def is_output(line: str) -> bool:
    """Whether a line of a block could be what a program printed."""
    code = tokens(line)
    if not any(map(str.isalnum, line)):
        return True
    if is_code_line(line) or WORDY_CODE.search(line) or _COMMAND_OR_MARKUP.search(line):
        return False
    if code[0] in KEYWORDS or code[-1] in ";{}" or code[0] in ("try", "except", "with", "pass", "break"):
        return False
    is_words = any(is_name(a) and (is_name(b) or b in (":", "|")) for a, b in itertools.pairwise(code))
    is_words |= code[1:2] in (("->",), ("→",)) and is_value(code[2:])
    return is_words or not any(t in OPERATORS or t in "([" for t in code) or not any(map(is_name, code))


def bare_runs(prose: str) -> Iterator[Tokens]:
    """The stretches of a sentence that operators and brackets hold together."""
    found = list(_TOKEN.finditer(prose))
    run: list[str] = []
    depth, marked = 0, False
    for position, match in enumerate(found):
        token, last = _requoted(match[0]), run[-1] if run else " "
        tight = position > 0 and found[position - 1].end() == match.start()
        after = prose[match.end() : match.end() + 1]
        hyphen = token in ("-", "/", "--") and tight and last[-1].isalnum() and after.isalnum() and not depth
        dash = token in ("-", "--", "&") and not depth and len(last) > 1 and last.isalpha() and not marked
        foreign = not token.isascii() and not is_literal(token)
        if (
            hyphen
            or dash
            or foreign
            or (is_name(last) and is_name(token) and not (depth and marked and len(run) < 4))
        ):
            joins = False
        elif depth:
            joins = True
        elif token == "{":
            joins = last in ASSIGNMENTS
        elif token in "([":
            joins = tight or last in OPERATORS or last in STATEMENTS
        elif token == ".":
            joins = tight and after.isalpha()
        else:
            operand = token[-1].isalnum() or is_literal(token)
            joins = token in OPERATORS or (operand and (last in OPERATORS or last in (".", "return")))
        if not joins:
            if marked:
                yield tuple(run)
            run, depth, marked = [], 0, False
            # One bracket opens an aside; no sentence has two, or a negated one.
            opens = token == "[" or (token + after in ("((", "!(") and not tight)
            if hyphen or dash or foreign or not (token[-1].isalnum() or opens or is_literal(token)):
                continue
        marked |= bool(run) and (token in OPERATORS or (token in "([" and tight))
        depth = max(0, depth + (token in ("(", "[", "{")) - (token in (")", "]", "}")))
        run.append(token)
    if marked:
        yield tuple(run)
