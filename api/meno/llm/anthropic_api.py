"""Anthropic's messages."""

from collections.abc import AsyncGenerator, Sequence
from itertools import dropwhile

import anthropic
from anthropic.types import ImageBlockParam, MessageParam, TextBlockParam

from meno.llm.protocol import Finished, Message, Text
from meno.llm.provider import AttemptError, Reasoning, classify


class AnthropicProvider:
    def __init__(self, *, key: str, model: str, reply_tokens: int, connect_timeout: float) -> None:
        self._client = anthropic.AsyncAnthropic(
            api_key=key, max_retries=0, timeout=anthropic.Timeout(None, connect=connect_timeout)
        )
        self._model = model
        self._reply_tokens = reply_tokens

    async def attempt(self, messages: Sequence[Message]) -> AsyncGenerator[Text | Reasoning | Finished, None]:
        system = "\n\n".join(message.content for message in messages if message.role == "system")
        stop, prompt_tokens, reply_tokens = None, None, None
        try:
            # No sampling or thinking options: newer models answer 400 to anything but their defaults.
            events = await self._client.messages.create(
                model=self._model,
                system=system or anthropic.omit,
                messages=_turns(messages),
                max_tokens=self._reply_tokens,
                stream=True,
            )
            async with events:
                async for event in events:
                    if event.type == "message_start":
                        prompt_tokens = event.message.usage.input_tokens
                    elif event.type == "content_block_delta":
                        yield Text(event.delta.text) if event.delta.type == "text_delta" else Reasoning()
                    elif event.type == "message_delta":
                        stop, reply_tokens = event.delta.stop_reason or stop, event.usage.output_tokens
        except anthropic.APIStatusError as error:
            # An empty balance comes as a plain 400, told apart only by its wording.
            unpaid = "billing_error" if "credit balance" in (error.api_message or "") else None
            codes = (unpaid, error.error_code, error.type)
            raise classify(error.status_code, codes, error.response.headers) from None
        except anthropic.APIConnectionError:
            raise AttemptError("unreachable", "connection", transient=True) from None
        if stop == "refusal":
            raise AttemptError("refused", stop)
        if stop is None:
            raise AttemptError("bad_reply", "unfinished", transient=True)
        yield Finished(stop in ("max_tokens", "model_context_window_exceeded"), prompt_tokens, reply_tokens)

    async def close(self) -> None:
        await self._client.close()


def _turns(messages: Sequence[Message]) -> list[MessageParam]:
    """The API refuses blank turns, and wants the learner's first and last."""
    spoken = (
        message
        for message in messages
        if message.role != "system" and (message.content.strip() or message.pictures)
    )
    turns = list(dropwhile(lambda message: message.role != "user", spoken))
    while turns and turns[-1].role != "user":
        turns.pop()
    return [
        {"role": "user" if turn.role == "user" else "assistant", "content": _content(turn)} for turn in turns
    ]


def _content(turn: Message) -> str | list[ImageBlockParam | TextBlockParam]:
    if not turn.pictures:
        return turn.content
    blocks: list[ImageBlockParam | TextBlockParam] = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": picture.media_type, "data": picture.in_base64()},
        }
        for picture in turn.pictures
    ]
    if turn.content.strip():
        blocks.append({"type": "text", "text": turn.content})
    return blocks
