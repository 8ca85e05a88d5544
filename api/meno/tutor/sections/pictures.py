"""The pictures in view: the message's own, then those of the latest turns, within half of the prompt."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from meno.core.attachments import MAX_PICTURES, PICTURE, PICTURE_ID, pictures_in
from meno.core.errors import InvalidError
from meno.documents import Image
from meno.documents.screenshots import scaled
from meno.ledger.queries import pictures
from meno.llm.protocol import ChatModel, Message, Picture
from meno.llm.tokens import picture_tokens
from meno.memory.system import Memory
from meno.tutor.attaching import CANNOT_SEE
from meno.tutor.context import Ask, TurnContext
from meno.tutor.fitting import Counter
from meno.tutor.prompt import Section, Written
from meno.tutor.sections.history import WORDS

# A picture stays in view for this many questions after its own.
TURNS_IN_VIEW = 10
# A picture's tokens are counted in whole patches, so one that is scaled to fit needs a little slack.
_SLACK = 0.95
# As it stands in a message, or quoted in a memory. The line above it has its name.
_FENCE = re.compile(rf"\n(?:> )?```{PICTURE} attached: [^`\n]*\n(?:> )?({PICTURE_ID})\n(?:> )?```")


def out_of_view(name: str) -> str:
    return f"The tutor can no longer see {name}. Attach it again if it still matters."


def _within(image: Image, tokens: int) -> Picture:
    if (cost := picture_tokens(Picture(**vars(image)))) > tokens:
        side = max(image.width, image.height) * math.sqrt(tokens / cost) * _SLACK
        image = scaled(image, max(1, int(side)))
    return Picture(**vars(image))


def with_pictures(
    memory: Memory, model: ChatModel, learner: str, ask: Ask, context: TurnContext
) -> TurnContext:
    """Refuses a message whose pictures the model would not see."""
    said = [context.draft, *context.history[: -TURNS_IN_VIEW - 1 : -1]]
    own, *earlier = (pictures_in(turn.question) for turn in said)
    sees = model.status().sees_pictures
    if (own or ask.pictures) and not sees:
        raise InvalidError("pictures", CANNOT_SEE)
    if len(own) > MAX_PICTURES:
        raise InvalidError("pictures", f"A message may have at most {MAX_PICTURES} pictures.")
    if set(ask.pictures).difference(own, *(pictures_in(turn.question) for turn in context.history)):
        raise InvalidError(
            "pictures", "Each picture must be named in the message, by the text that came with it."
        )

    def found(ids: Sequence[str]) -> dict[str, Image]:
        with memory.ledger.read() as connection:
            every = {one: ask.pictures.get(one) or pictures.find(connection, learner, one) for one in ids}
        return {one: image for one, image in every.items() if image}

    images = found(list(own)) if own else {}
    if missing := [name for one, name in own.items() if one not in images]:
        raise InvalidError("pictures", f"The picture {missing[0]} is no longer at hand. Attach it again.")
    shown: dict[str, Picture] = {}
    room = model.budget.prompt // 2
    for named in filter(None, (own, *earlier) if sees else ()):
        new = found([one for one in named if one not in shown][: MAX_PICTURES - len(shown)])
        # Only the latest pictures are made smaller to fit. Older ones make way.
        is_latest = not shown
        for place, (one, image) in enumerate(new.items()):
            picture = _within(image, room // (len(new) - place)) if is_latest else Picture(**vars(image))
            if is_latest or picture_tokens(picture) <= room:
                shown[one], room = picture, room - picture_tokens(picture)
    return replace(context, own_pictures=images, pictures=shown)


def _pictures(context: TurnContext, tokens: int, count: Counter) -> Written:
    """Each loss is told once. An incognito turn comes back without its notices, so it tells none."""
    lost: list[str] = []
    for at, turn in enumerate(context.history if context.continuing else ()):
        for one, name in pictures_in(turn.question).items():
            told = (out_of_view(name) in notice for later in context.history[at:] for notice in later.notices)
            if one not in context.pictures and not any(told):
                lost.append(out_of_view(name))
    return Written(pictures=list(context.pictures.values()), notice=lost[-1] if lost else None)


def placed(messages: Sequence[Message], shown: Mapping[str, Picture]) -> list[Message]:
    """Each picture goes with the first message that names it, or else with the last."""
    left, result = dict(shown), []
    for message in messages:
        own: list[Picture] = []

        def stand_in(fence: re.Match[str], own: list[Picture] = own, role: str = message.role) -> str:
            if role == "user" and fence[1] in left:
                own.append(left.pop(fence[1]))
            return f" {WORDS['picture' if fence[1] in shown else 'picture_gone']}"

        content = _FENCE.sub(stand_in, message.content)
        own += left.values() if message is messages[-1] else ()
        result.append(replace(message, content=content, pictures=tuple(own)))
    return result


PICTURES = Section(
    name="pictures", place="question", priority=0, budget=lambda _, left: left, write=_pictures
)
