"""The model's word on what a learner typed in answer to a review card. It suggests, and nothing is stored."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator

from meno.core.errors import ConflictError
from meno.core.fields import Lowered, NotBlank, length, one_line
from meno.core.records import Record
from meno.core.vocabulary import Rating
from meno.learning.cards.writing import NO_ANSWER
from meno.learning.review import Face
from meno.llm.protocol import ChatModel, Finished, Message, ModelError, Retract, Text
from meno.runtime.measurements import Measurements
from meno.tutor.active_turns import RunningTurns
from meno.tutor.fitting import both_ends
from meno.tutor.json_replies import last_object
from meno.tutor.quotas import Quotas
from meno.tutor.reflection.checking import passes_guard
from meno.tutor.templates import quoted, render

MAX_FEEDBACK_CHARS = 600
# They bound the cost of a call: the tokens of each quotation, and how much of a reply is waited for.
_QUOTED_TOKENS, _MOST_REPLY_CHARS = 800, 4000


class Verdict(Record):
    feedback: Annotated[str, length(MAX_FEEDBACK_CHARS), BeforeValidator(one_line), NotBlank]
    rating: Annotated[Rating, Lowered]


@dataclass(frozen=True)
class CardFeedback:
    model: ChatModel
    running: RunningTurns
    quotas: Quotas
    measurements: Measurements
    strict_only: bool

    @property
    def is_offered(self) -> bool:
        """The built-in model is too slow for it, and judges too poorly."""
        return not self.model.status().built_in

    def on(self, learner: str, face: Face, answer: str, now: datetime) -> Verdict:
        if not self.is_offered:
            raise ConflictError("The built-in model gives no feedback on answers.")
        if face.back == NO_ANSWER:
            raise ConflictError("This card has no answer to compare yours with.")
        messages = self._prompt(front=face.front, back=face.back, answer=answer)
        # Nobody asked for it in so many words, so it leaves the last of the quota to chats.
        with self.running.seat(), self.quotas.turn(learner, now, background=True):
            try:
                reply, finished = self._reply(messages)
            except ModelError as error:
                self.measurements.model_failed(error.kind, error.for_the_operator)
                self.measurements.gave_feedback("failed")
                raise
        self.measurements.used_cache(finished.cached_tokens, finished.cache_write_tokens)
        verdict, count = last_object(reply, Verdict), self.model.count_tokens
        is_guarded = self.strict_only or face.exchange.is_strict
        if (
            verdict
            and is_guarded
            and not passes_guard(verdict.feedback, f"{face.front}\n{face.back}\n{answer}")
        ):
            verdict = None
        read = finished.prompt_tokens or sum(count(message.content) for message in messages)
        self.measurements.gave_feedback(
            "given" if verdict else "dropped", read, finished.reply_tokens or count(reply)
        )
        if verdict is None:
            raise ModelError("bad_reply", "The model's feedback could not be used.")
        return verdict

    def _prompt(self, **texts: str) -> list[Message]:
        instructions, count = render("card_feedback", part="instructions"), self.model.count_tokens
        # A share for each quotation, and one for the words around them.
        share = min(_QUOTED_TOKENS, (self.model.budget.prompt - count(instructions)) // (len(texts) + 1))
        cut = {name: both_ends(text, share, lambda part: count(quoted(part))) for name, text in texts.items()}
        return [
            Message("system", instructions),
            Message("user", render("card_feedback", part="quotation", **cut)),
        ]

    def _reply(self, messages: Sequence[Message]) -> tuple[str, Finished]:
        reply = ""
        with closing(self.model.stream(messages)) as events:
            for event in events:
                if isinstance(event, Finished):
                    return reply, event
                if isinstance(event, Text | Retract):
                    reply = reply + event.text if isinstance(event, Text) else ""
                if len(reply) > _MOST_REPLY_CHARS:
                    break
        return reply, Finished(truncated=True)
