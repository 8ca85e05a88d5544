"""The server's connection to one running llama.cpp process."""

import json
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from meno.llm.openai_api import OpenAIProvider
from meno.llm.protocol import Message

# No repetition penalty, because a tutor must copy a learner's code exactly. With DRY on, SmolLM2-1.7B
# changed three sound lines of a function that it was asked to fix in one; with it off, none.
SAMPLING = {"temperature": 0.3, "min_p": 0.1}
# Off: llama.cpp moves no cached tokens to another place in the prompt. Moved ones are only approximate, and
# carry traces of the text that stood before them.
REUSED_RUN_TOKENS = 0

# At the end of the system message, these stop SmolLM3's template from having it think aloud, and from
# putting a header with the day's date before the instructions.
SWITCHES = ("/no_think", "/system_override")

# What a chat template adds to each message; ChatML takes 5.
TEMPLATE_TOKENS = 8
# 50,000 characters of the costliest script took 0.2 s.
TOKENIZE_SECONDS = 5.0

_CONTROL_TOKEN = re.compile(r"[<\[].*[^\W\d_].*[>\]]")
# Single tokens for SmolLM3, but ordinary HTML, which it must be able to copy.
_HTML_TOKENS = {"<code>", "</code>"}
_ZERO_WIDTH_SPACE = "\u200b"


class EngineError(Exception):
    """The process did not answer."""


class Connection:
    def __init__(self, address: str, key: str, reply_tokens: int, connect_timeout: float) -> None:
        self._host = urlsplit(address).netloc
        self._key = key
        properties = self._call("GET", "/props")
        self._switches = "".join(f" {name}" for name in SWITCHES if name in properties["chat_template"])
        # It can be less than was asked for, when the model was trained on less.
        context: int = properties["default_generation_settings"]["n_ctx"]
        self.prompt_room = max(context - reply_tokens, context // 2)
        self.provider = OpenAIProvider(
            base_url=f"{address}/v1",
            key=key,
            model="built-in",
            reply_tokens=reply_tokens,
            connect_timeout=connect_timeout,
            extra_options=SAMPLING | {"return_progress": True, "n_cache_reuse": REUSED_RUN_TOKENS},
        )

    def count_tokens(self, text: str) -> int:
        return self._as_plain_text(text)[1]

    def fits(self, messages: Sequence[Message], spare: int = 0) -> bool:
        """With `spare` tokens left for more of the prompt."""
        sizes = (self.count_tokens(message.content) + TEMPLATE_TOKENS for message in messages)
        return sum(sizes) + TEMPLATE_TOKENS + spare <= self.prompt_room

    def prepare(self, messages: Sequence[Message]) -> list[Message]:
        """Keep control tokens as text, and cut a prompt that would overflow the context."""
        prepared, sizes = [], []
        for message in messages:
            content, size = self._as_plain_text(message.content)
            prepared.append(replace(message, content=content))
            sizes.append(size + TEMPLATE_TOKENS)
        while (excess := sum(sizes) + TEMPLATE_TOKENS - self.prompt_room) > 0:
            history = [index for index, message in enumerate(prepared[:-1]) if message.role != "system"]
            if history:
                # Whole exchanges, since some templates insist that the roles alternate.
                for index in reversed(history[:2]):
                    del prepared[index], sizes[index]
                continue
            longest = sizes.index(max(sizes))
            content = prepared[longest].content
            keep = int(len(content) * max(1 - excess / sizes[longest], 0.1) * 0.45)
            content, size = self._as_plain_text(f"{content[:keep]}\n…\n{content[len(content) - keep :]}")
            prepared[longest], sizes[longest] = (
                replace(prepared[longest], content=content),
                size + TEMPLATE_TOKENS,
            )
            if not keep:
                break
        return self._with_switches(prepared)

    def _with_switches(self, messages: list[Message]) -> list[Message]:
        if not self._switches:
            return messages
        if messages[0].role != "system":
            messages = [Message("system", "You are a helpful assistant."), *messages]
        return [Message("system", messages[0].content + self._switches), *messages[1:]]

    def _as_plain_text(self, text: str) -> tuple[str, int]:
        """llama.cpp reads `<|im_end|>` in a message as the end of that message, unless it is broken up."""
        text = text.encode(errors="replace").decode()
        pieces = self._tokenize(text)
        control = {piece for piece in pieces if _CONTROL_TOKEN.fullmatch(piece)} - _HTML_TOKENS
        for token in control:
            text = text.replace(token, token[0] + _ZERO_WIDTH_SPACE + token[1:])
        return text, len(self._tokenize(text) if control else pieces)

    def _tokenize(self, text: str) -> list[str]:
        answer = self._call(
            "POST", "/tokenize", {"content": text, "parse_special": True, "with_pieces": True}
        )
        # Part of a character comes as a list of bytes.
        return [token["piece"] if isinstance(token["piece"], str) else "" for token in answer["tokens"]]

    def _call(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection(self._host, timeout=TOKENIZE_SECONDS)) as http:
                http.request(method, path, json.dumps(body).encode() if body else None, headers)
                response = http.getresponse()
                if response.status != 200:
                    raise EngineError(f"llama.cpp answered {response.status}")
                return json.load(response)
        except (OSError, HTTPException) as error:
            raise EngineError(f"llama.cpp did not answer ({type(error).__name__})") from None
