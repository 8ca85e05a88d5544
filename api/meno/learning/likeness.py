"""Whether a memory is about the same thing as a new question.

The embedding model finds any two programs alike, and any two homework sheets of one course. So their own
words must agree too. The thresholds were chosen on the tuning part of `benchmarks/dialogues`.
"""

import re

from meno.ledger.records import Exchange, Problem
from meno.memory.recall.search import Recalled
from meno.memory.wording.mistakes import ERROR_NAME
from meno.search.parts import parts_of, sentences
from meno.search.pieces import whole_text
from meno.search.subject import defined_in, foreign_stop_words, subject_terms
from meno.search.terms import terms

# Added to the cosine for each of up to three shared words, and for the share of the question that they are.
_PER_WORD, _PER_SHARE = 0.08, 0.3
_ENOUGH = 0.52
# Two programs whose functions have other names are other tasks, unless they share this many words, or
# some and are the best match at this cosine.
_RENAMED_WORDS, _SAME_PROGRAM = 4, 0.5
# With no word in common, only a short question in English can be told by its meaning: by this cosine, or by
# the second if it is also the best match for its keywords.
_SHORT_CHARS = 300
_SAME_MEANING, _SAME_KEYWORDS, _KEYWORD_BONUS = 0.55, 0.4, 0.3
_READ_CHARS = 3000
_REFERS_BACK = re.compile(
    r"\b(?:(?:the|that|my) \w+(?: \w+)? (?:where|that|we|from|i (?:had|did|made|wrote|sent))|again)\b", re.I
)
_ERROR_MESSAGE = re.compile(rf"{ERROR_NAME.pattern}(?:: .*)?")


class Likeness:
    def __init__(self, draft: Exchange) -> None:
        parts = parts_of(draft.question)
        self._sentences = sentences(_ERROR_MESSAGE.sub("", parts.prose[:_READ_CHARS]))
        self._code, self._defined = parts.code[:_READ_CHARS], set(defined_in(parts.code))
        self._subject = self._subject_of(self._sentences)
        self._refers_back = (
            not parts.code and len(draft.question) < _SHORT_CHARS and bool(_REFERS_BACK.search(parts.prose))
        )
        self._is_plain = (
            not parts.code
            and len(draft.question) < _SHORT_CHARS
            and foreign_stop_words(draft.question) is None
        )

    def _subject_of(self, said: list[str]) -> set[str]:
        return set(subject_terms("\n".join((*said, self._code))))

    def holds_for(self, found: Recalled, problem: Problem | None, *, is_best: bool) -> bool:
        """The best of the candidates gets the benefit of the doubt."""
        whole, (start, end) = whole_text(found.exchange.question, found.exchange.answer), found.span
        summary = (problem.title, problem.task, problem.fix) if problem else ()
        text = "\n".join((whole[:_READ_CHARS], whole[start:end], *summary))
        theirs = set(defined_in(text))
        is_other_task = bool(self._defined and theirs and not self._defined & theirs)
        # Sentences that another task has word for word are the course's boilerplate.
        own = [sentence for sentence in self._sentences if not (is_other_task and sentence in text)]
        subject = self._subject if own == self._sentences else self._subject_of(own)
        shared = len(subject.intersection(terms(text)))
        by_keywords = found.score - found.similarity >= _KEYWORD_BONUS
        if is_best and self._refers_back and (shared or by_keywords):
            return True
        if not shared:
            only_common_words = by_keywords and len(subject) < 2 and found.similarity >= _SAME_KEYWORDS
            return self._is_plain and (found.similarity >= _SAME_MEANING or only_common_words)
        if is_other_task and shared < min(_RENAMED_WORDS, len(subject)):
            return is_best and found.similarity >= _SAME_PROGRAM
        return found.similarity + _PER_WORD * min(shared, 3) + _PER_SHARE * shared / len(subject) >= _ENOUGH
