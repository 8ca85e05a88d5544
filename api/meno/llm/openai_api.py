"""OpenAI's chat completions, as OpenAI, Ollama, OpenRouter, vLLM and llama.cpp serve them."""

import copy
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any, Self
from urllib.parse import urlsplit

import openai

from meno.llm.protocol import Finished, Message, Text, Waiting
from meno.llm.provider import AttemptError, Reasoning, classify

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Without a key the SDK would send OPENAI_API_KEY. This stands in for one, and is never sent.
_NO_KEY = "none"


class OpenAIProvider:
    def __init__(
        self,
        *,
        base_url: str | None,
        key: str | None,
        model: str,
        reply_tokens: int,
        connect_timeout: float,
        extra_options: Mapping[str, object] | None = None,
    ) -> None:
        """With no `base_url`, the server is OpenAI's own."""
        self._client = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=key or _NO_KEY,
            max_retries=0,
            timeout=openai.Timeout(None, connect=connect_timeout),
            # A proxy named in the environment cannot reach loopback, and must not see what is sent there.
            http_client=openai.DefaultAsyncHttpxClient(
                trust_env=urlsplit(base_url or "").hostname not in _LOOPBACK
            ),
        )
        self._headers: dict[str, str | openai.Omit] = {
            "Authorization": f"Bearer {key}" if key else openai.omit
        }
        if base_url:
            self._headers |= {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._model = model
        self._extra_options = dict(extra_options or {})
        # Ollama reads only the old name of the limit, and OpenAI's newer models refuse it.
        limit = "max_tokens" if base_url else "max_completion_tokens"
        self._options: dict[str, Any] = {limit: reply_tokens, "stream_options": {"include_usage": True}}

    def with_options(self, **extra_options: object) -> Self:
        """The same connections, with further fields in each request."""
        other = copy.copy(self)
        other._extra_options = self._extra_options | extra_options
        return other

    async def attempt(
        self, messages: Sequence[Message]
    ) -> AsyncGenerator[Text | Reasoning | Waiting | Finished, None]:
        finish, usage = None, None
        try:
            async with await self._open(messages) as chunks:
                async for chunk in chunks:
                    usage = chunk.get("usage") or usage
                    # Only llama.cpp sends this, and only when asked to.
                    if progress := chunk.get("prompt_progress"):
                        new = progress["total"] - progress["cache"]
                        yield Waiting(read=(progress["processed"] - progress["cache"]) / max(new, 1))
                    # The usage chunk and Azure's first have no choices, and Azure's may have no delta.
                    for choice in (chunk.get("choices") or [])[:1]:
                        delta = choice.get("delta") or {}
                        if delta.get("refusal"):
                            raise AttemptError("refused", "refusal")
                        if text := _text_of(delta.get("content")):
                            yield Text(text)
                        elif delta.get("reasoning_content") or delta.get("reasoning"):
                            yield Reasoning()
                        finish = choice.get("finish_reason") or finish
        except openai.APIStatusError as error:
            raise classify(error.status_code, (error.code, error.type), error.response.headers) from None
        except openai.APIConnectionError:
            raise AttemptError("unreachable", "connection", transient=True) from None
        except openai.APIError as error:
            raise classify(None, (error.code, error.type), {}) from None
        yield _outcome(finish, usage or {})

    async def close(self) -> None:
        await self._client.close()

    async def _open(self, messages: Sequence[Message]) -> openai.AsyncStream[Any]:
        """Servers differ in the options they take. One that is refused by name is not sent again."""
        turns = [_turn(message) for message in messages]
        while True:
            options = dict(self._options)
            try:
                # As plain JSON, because building the SDK's model of each chunk costs more than all else does.
                return await self._client.post(
                    "/chat/completions",
                    body={"model": self._model, "messages": turns, "stream": True}
                    | options
                    | self._extra_options,
                    options={"headers": self._headers, "security": {"bearer_auth": True}},
                    cast_to=object,
                    stream=True,
                    stream_cls=openai.AsyncStream[object],
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                complaint = str(error.body)
                wants_new_name = error.code == "unsupported_parameter" and "max_tokens" in complaint
                if "max_tokens" in options and wants_new_name:
                    options["max_completion_tokens"] = options.pop("max_tokens")
                elif "stream_options" in options and "stream_options" in complaint:
                    del options["stream_options"]
                else:
                    raise
                self._options = options


def _turn(message: Message) -> dict[str, object]:
    if not message.pictures:
        return {"role": message.role, "content": message.content}
    parts: list[object] = [
        {"type": "image_url", "image_url": {"url": f"data:{picture.media_type};base64,{picture.in_base64()}"}}
        for picture in message.pictures
    ]
    words = [{"type": "text", "text": message.content}] if message.content.strip() else []
    return {"role": message.role, "content": [*parts, *words]}


def _text_of(content: object) -> str:
    # Mistral's reasoning models send a list of parts, some of them thinking.
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content if isinstance(content, str) else ""


def _outcome(finish: str | None, usage: Mapping[str, Any]) -> Finished:
    if finish == "content_filter":
        raise AttemptError("refused", finish)
    # The SDK takes a stream that merely stops for a complete one, and that is how Ollama fails.
    if finish in (None, "error", "abort"):
        raise AttemptError("bad_reply", "unfinished", transient=True)
    return Finished(
        truncated=finish in ("length", "model_length"),
        prompt_tokens=usage.get("prompt_tokens"),
        reply_tokens=usage.get("completion_tokens"),
        cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
    )
