"""OpenAI's chat completions, as OpenAI, Ollama, OpenRouter, vLLM and llama.cpp serve them."""

import copy
import hashlib
import logging
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Self
from urllib.parse import urlsplit

import httpx2
import openai

from meno.llm import causes, servers
from meno.llm.caching import cache_points
from meno.llm.chunks import read_chunks
from meno.llm.diagnosis import diagnose
from meno.llm.protocol import Finished, Message, Text, Waiting
from meno.llm.provider import AttemptError, Reasoning

log = logging.getLogger(__name__)

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Without a key the SDK would send OPENAI_API_KEY. This stands in for one, and is never sent.
_NO_KEY = "none"
# The options of Meno's own that a request can do without, and how a server names each when it refuses it.
_DISPENSABLE = {
    "stream_options": "stream_options",
    "prompt_cache_options": "prompt_cache",
    "store": r"\bstore\b",
    "temperature": "temperature",
    "reasoning_effort": "reasoning|think",
}
# Finish reasons, with those that Gemini, Mistral, DeepSeek and vLLM add. Any other means a complete reply.
_AT_THE_LIMIT = ("length", "model_length", "max_tokens")
_FILTERED = ("content_filter", "safety", "prohibited_content", "blocklist", "spii", "sensitive")
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")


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
        caches: bool = True,
    ) -> None:
        """With no `base_url`, the server is OpenAI's own. An extra option of None removes one of Meno's."""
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
        self._model, self._caches = model, caches
        self._extra_options = dict(extra_options or {})
        self._options: dict[str, object] = {"stream_options": {"include_usage": True}}
        if servers.is_openai(base_url):
            # A project may be set to keep every request that does not say otherwise.
            self._options |= {"max_completion_tokens": reply_tokens, "store": False}
        else:
            # Ollama reads only the old name of the limit, and OpenAI's newer models refuse it.
            self._options["max_tokens"] = reply_tokens
        if servers.takes_cache_points(base_url, model):
            # Left to itself, it writes the whole prompt to the cache, where no later one finds it.
            self._options["prompt_cache_options"] = {"mode": "explicit"}
        self._is_ollama = False
        if servers.is_ollama(base_url):
            self._suit_ollama()

    def _suit_ollama(self) -> None:
        if not self._is_ollama:
            self._is_ollama, self._options = True, self._options | servers.ollama_options(self._model)

    def with_options(self, **extra_options: object) -> Self:
        """The same connections, with further fields in each request."""
        other = copy.copy(self)
        other._extra_options = self._extra_options | extra_options
        return other

    async def attempt(
        self, messages: Sequence[Message]
    ) -> AsyncGenerator[Text | Reasoning | Waiting | Finished, None]:
        finish, usage = "", None
        try:
            async with await self._open(messages) as stream, aclosing(read_chunks(stream.response)) as chunks:
                async for chunk in chunks:
                    if chunk is None:
                        finish = finish or "stop"
                        continue
                    # The usage chunk and Azure's first have no choices.
                    choice = (chunk.get("choices") or [{}])[0]
                    if error := _error_of(chunk, choice):
                        raise diagnose(None, error, stream.response.headers, messages)
                    if chunk.get("system_fingerprint") == servers.OLLAMA_FINGERPRINT:
                        self._suit_ollama()
                    if piece := _piece(chunk, choice):
                        yield piece
                    finish, usage = _finish_reason(choice) or finish, chunk.get("usage") or usage
        except openai.APIStatusError as error:
            raise diagnose(error.status_code, error.body, error.response.headers, messages) from None
        except (openai.APIConnectionError, httpx2.RequestError):
            raise AttemptError(causes.UNREACHABLE, "connection", transient=True) from None
        # A stream that merely stops is how Ollama fails.
        yield _outcome(finish or "error", usage or {})

    async def close(self) -> None:
        await self._client.close()

    def _body(self, messages: Sequence[Message], options: Mapping[str, object]) -> dict[str, object]:
        body = {
            name: value for name, value in {**options, **self._extra_options}.items() if value is not None
        }
        # OpenAI takes no point on a reply.
        points = cache_points(messages, "user") if self._caches and "prompt_cache_options" in body else []
        if points:
            # It leads a conversation's requests to the machine that holds their start.
            first = next((message for message in messages[:-1] if message.role == "user"), messages[0])
            body.setdefault("prompt_cache_key", hashlib.sha256(first.content.encode()).hexdigest()[:32])
        turns = [_turn(message, marked=at in points) for at, message in enumerate(messages)]
        return {"model": self._model, "messages": turns, "stream": True} | body

    async def _open(self, messages: Sequence[Message]) -> openai.AsyncStream[Any]:
        """Servers differ in the options they take. One that is refused by name is not sent again."""
        options = first_tried = self._options
        while True:
            try:
                stream = await self._client.post(
                    "/chat/completions",
                    body=self._body(messages, options),
                    options={"headers": self._headers, "security": {"bearer_auth": True}},
                    cast_to=object,
                    stream=True,
                    stream_cls=openai.AsyncStream[object],
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if (fewer := self._without_the_refused(options, error)) is None:
                    raise
                options = fewer
                continue
            # Only now is it certain that the options were to blame.
            if options is not first_tried:
                log.info(
                    "The model's server does not take %s", ", ".join(sorted(first_tried.keys() - options))
                )
                self._options = options
            return stream

    def _without_the_refused(
        self, options: Mapping[str, object], error: openai.APIStatusError
    ) -> dict[str, object] | None:
        complaint, fewer = str(error.body), dict(options)
        if "max_tokens" in options and error.code == "unsupported_parameter" and "max_tokens" in complaint:
            fewer["max_completion_tokens"] = fewer.pop("max_tokens")
            return fewer
        for name, sign in _DISPENSABLE.items():
            if name in options and name not in self._extra_options and re.search(sign, complaint):
                del fewer[name]
                return fewer
        return None


def _turn(message: Message, *, marked: bool) -> dict[str, object]:
    if not (message.pictures or marked):
        return {"role": message.role, "content": message.content}
    parts: list[object] = [
        {"type": "image_url", "image_url": {"url": f"data:{picture.media_type};base64,{picture.in_base64()}"}}
        for picture in message.pictures
    ]
    if message.content.strip():
        point = {"prompt_cache_breakpoint": {"mode": "explicit"}} if marked else {}
        parts.append({"type": "text", "text": message.content, **point})
    return {"role": message.role, "content": parts}


def _error_of(chunk: Mapping[str, Any], choice: Mapping[str, Any]) -> object:
    """vLLM, SGLang and Mistral may send the error as the chunk itself, and `[DONE]` after it."""
    is_error = "error" in (chunk.get("object"), chunk.get("type"))
    return chunk.get("error") or choice.get("error") or (is_error and chunk)


def _piece(chunk: Mapping[str, Any], choice: Mapping[str, Any]) -> Text | Reasoning | Waiting | None:
    # Only llama.cpp sends this, and only when asked to.
    if progress := chunk.get("prompt_progress"):
        new = progress["total"] - progress["cache"]
        return Waiting(read=(progress["processed"] - progress["cache"]) / max(new, 1))
    # Azure's choice may have no delta, and a reply that is not streamed has a message.
    delta = choice.get("delta", choice.get("message")) or {}
    if delta.get("refusal"):
        raise AttemptError(causes.FILTERED, "refusal")
    if text := _text_of(delta.get("content")):
        return Text(text)
    return Reasoning() if delta.get("reasoning_content") or delta.get("reasoning") else None


def _text_of(content: object) -> str:
    # Mistral's reasoning models send a list of parts, some of them thinking.
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content if isinstance(content, str) else ""


def _finish_reason(choice: Mapping[str, Any]) -> str:
    """Gemini writes `content_filter: RECITATION`, and OpenRouter passes that word on in a field of its own."""
    reason = str(choice.get("finish_reason") or "").lower()
    is_recitation = "recitation" in f"{reason} {choice.get('native_finish_reason')}".lower()
    return "recitation" if is_recitation else reason.partition(":")[0]


def _outcome(finish: str, usage: dict[str, Any]) -> Finished:
    if finish in _FILTERED:
        raise AttemptError(causes.FILTERED, finish)
    if finish in _BROKEN_OFF:
        raise AttemptError(causes.INCOMPLETE, "unfinished", transient=True)
    details = usage.get("prompt_tokens_details") or {}
    return Finished(
        truncated=finish in (*_AT_THE_LIMIT, "recitation"),
        filtered=finish == "recitation",
        prompt_tokens=usage.get("prompt_tokens"),
        reply_tokens=usage.get("completion_tokens"),
        # Together and Moonshot put the count beside the others, and DeepSeek has a name of its own.
        cached_tokens=(usage | details).get("cached_tokens", usage.get("prompt_cache_hit_tokens")),
        cache_write_tokens=details.get("cache_write_tokens"),
    )
