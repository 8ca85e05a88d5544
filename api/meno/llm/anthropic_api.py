"""Anthropic's messages."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from itertools import dropwhile

import anthropic
from anthropic.types import ImageBlockParam, MessageParam, TextBlockParam

from meno.llm import causes
from meno.llm.caching import cache_points
from meno.llm.diagnosis import diagnose
from meno.llm.protocol import Finished, Message, Text
from meno.llm.provider import AttemptError, Reasoning


class AnthropicProvider:
    def __init__(
        self,
        *,
        key: str,
        model: str,
        reply_tokens: int,
        connect_timeout: float,
        workspace_id: str | None = None,
        extra_options: Mapping[str, object] | None = None,
        caches: bool = True,
    ) -> None:
        self._client = anthropic.AsyncAnthropic(
            api_key=key,
            max_retries=0,
            timeout=anthropic.Timeout(None, connect=connect_timeout),
            default_headers={"anthropic-workspace-id": workspace_id} if workspace_id else None,
        )
        self._model = model
        self._reply_tokens = reply_tokens
        self._extra_options = {
            name: value for name, value in (extra_options or {}).items() if value is not None
        }
        self._caches = caches

    async def attempt(self, messages: Sequence[Message]) -> AsyncGenerator[Text | Reasoning | Finished, None]:
        system = "\n\n".join(message.content for message in messages if message.role == "system")
        stop, usage = None, dict[str, int]()
        try:
            # No sampling or thinking options of Meno's: newer models answer 400 to anything but their defaults.
            events = await self._client.messages.create(
                model=self._model,
                system=[_text(system, marked=self._caches)] if system.strip() else anthropic.omit,
                messages=self._turns(messages),
                max_tokens=self._reply_tokens,
                stream=True,
                extra_body=self._extra_options,
            )
            async with events:
                async for event in events:
                    if event.type == "message_start":
                        usage |= _counts(event.message.usage)
                    elif event.type == "content_block_delta":
                        yield Text(event.delta.text) if event.delta.type == "text_delta" else Reasoning()
                    elif event.type == "message_delta":
                        stop = event.delta.stop_reason or stop
                        usage |= _counts(event.usage)
        except anthropic.APIStatusError as error:
            raise diagnose(error.status_code, error.body, error.response.headers, messages) from None
        except anthropic.APIConnectionError:
            raise AttemptError(causes.UNREACHABLE, "connection", transient=True) from None
        yield _outcome(stop, usage)

    async def close(self) -> None:
        await self._client.close()

    def _turns(self, messages: Sequence[Message]) -> list[MessageParam]:
        """The API refuses blank turns, and wants the learner's first and last."""
        spoken = (
            turn for turn in messages if turn.role != "system" and (turn.content.strip() or turn.pictures)
        )
        turns = list(dropwhile(lambda turn: turn.role != "user", spoken))
        while turns and turns[-1].role != "user":
            turns.pop()
        points = cache_points(turns, "assistant") if self._caches else []
        return [
            {"role": "user", "content": _content(turn, marked=False)}
            if turn.role == "user"
            else {"role": "assistant", "content": _content(turn, marked=at in points)}
            for at, turn in enumerate(turns)
        ]


def _text(text: str, *, marked: bool) -> TextBlockParam:
    block: TextBlockParam = {"type": "text", "text": text}
    if marked:
        block["cache_control"] = {"type": "ephemeral"}
    return block


def _content(turn: Message, *, marked: bool) -> str | list[ImageBlockParam | TextBlockParam]:
    if not (turn.pictures or marked):
        return turn.content
    blocks: list[ImageBlockParam | TextBlockParam] = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": picture.media_type, "data": picture.in_base64()},
        }
        for picture in turn.pictures
    ]
    return [*blocks, _text(turn.content, marked=marked)] if turn.content.strip() else blocks


def _counts(usage: anthropic.BaseModel | None) -> dict[str, int]:
    return {name: value for name, value in usage or () if isinstance(value, int)}


def _outcome(stop: str | None, usage: Mapping[str, int]) -> Finished:
    if stop == "refusal":
        raise AttemptError(causes.FILTERED, stop)
    if stop is None:
        raise AttemptError(causes.INCOMPLETE, "unfinished", transient=True)
    cached, written = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    return Finished(
        truncated=stop in ("max_tokens", "model_context_window_exceeded"),
        # Unlike OpenAI's count, `input_tokens` leaves out what the cache gave or took.
        prompt_tokens=usage.get("input_tokens", 0) + (cached or 0) + (written or 0),
        reply_tokens=usage.get("output_tokens"),
        cached_tokens=cached,
        cache_write_tokens=written,
    )
