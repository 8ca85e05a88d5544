"""Whether a memory is about the same thing as a new question.

The embedding model finds any two programs alike, and any two homework sheets of one course. So their own
words must agree too. The thresholds were chosen on the tuning part of `benchmarks/dialogues`.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from meno.ledger.records import Exchange, Problem
from meno.memory.recall.search import Recalled
from meno.memory.wording.mistakes import ERROR_NAME
from meno.memory.wording.questions import may_look_back, refers_back
from meno.search.parts import parts_of, sentences
from meno.search.pieces import whole_text
from meno.search.subject import content_terms, defined_in, foreign_stop_words, subject_terms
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
# A learner who half remembers uses other words. The best match will do if it leads other problems by this
# much, at this cosine or for its keywords.
_LEAD, _HALF_REMEMBERED = 0.1, 0.3
# Below this cosine, one shared word is chance.
_UNRELATED = 0.2
# One letter left out or added, or one wrong in nine.
_SLIP, _SLIP_LETTERS = 0.88, 6
_OF_ANY_PROBLEM = frozenset(terms("error bug problem code exercise homework mistake"))
_ERROR_MESSAGE = re.compile(rf"{ERROR_NAME.pattern}(?:: .*)?")


def _misspelt_in(words: set[str], text: str) -> int:
    """How many of the longer words it has, but for a slip."""
    held = [term for term in set(terms(text)) if len(term) >= _SLIP_LETTERS]
    return sum(bool(get_close_matches(word, held, 1, _SLIP)) for word in words if len(word) >= _SLIP_LETTERS)


class Likeness:
    def __init__(self, draft: Exchange) -> None:
        parts = parts_of(draft.question)
        self._sentences = sentences(_ERROR_MESSAGE.sub("", parts.prose[:_READ_CHARS]))
        self._code, self._defined = parts.code[:_READ_CHARS], set(defined_in(parts.code))
        self._subject = self._subject_of(self._sentences)
        self._looks_back = may_look_back(draft.question)
        self._comes_back = refers_back(parts.prose)
        self._words = set(content_terms(draft.question)) - _OF_ANY_PROBLEM if self._looks_back else set()
        self._is_plain = (
            not parts.code
            and len(draft.question) < _SHORT_CHARS
            and foreign_stop_words(draft.question) is None
        )

    def _subject_of(self, said: list[str]) -> set[str]:
        return set(subject_terms("\n".join((*said, self._code))))

    def holds_for(self, found: Recalled, problem: Problem | None, rivals: Sequence[Recalled]) -> bool:
        """`rivals` are the candidates of other problems. The best gets the benefit of the doubt."""
        lead = found.score - max((rival.score for rival in rivals), default=0.0)
        is_best = lead >= 0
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
        if self._looks_back:
            is_near = found.similarity >= _HALF_REMEMBERED
            telling = subject - _OF_ANY_PROBLEM
            held = len(telling.intersection(terms(text))) or _misspelt_in(telling, text)
            if held and is_best and (held > 1 or found.similarity >= _UNRELATED):
                return True
            if is_near and lead > -_LEAD and held:
                return True
            # A stray keyword may put another problem first, so the lead in meaning alone counts too.
            nearer = found.similarity - max((rival.similarity for rival in rivals), default=0.0)
            if is_near and telling and max(lead, 2 * nearer) >= _LEAD:
                return True
            if is_best and by_keywords and (self._words - telling) & {*terms(text)}:
                return True
        if self._comes_back and shared > 1 and not is_other_task:
            return True
        if not shared:
            only_common_words = by_keywords and len(subject) < 2 and found.similarity >= _SAME_KEYWORDS
            return self._is_plain and (found.similarity >= _SAME_MEANING or only_common_words)
        if is_other_task and shared < min(_RENAMED_WORDS, len(subject)):
            return is_best and found.similarity >= _SAME_PROGRAM
        return found.similarity + _PER_WORD * min(shared, 3) + _PER_SHARE * shared / len(subject) >= _ENOUGH
