"""The settings that choose and tune the language model."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

# `owner/repo` or `owner/repo:file.gguf`. With no colon, a name that ends in .gguf is a local path.
HUB_MODEL = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?::(?P<file>(?:\w[\w.-]*/)*\w[\w.-]*\.gguf))?"
)

_NOT_OPTIONS = ("model", "messages", "system", "stream")


class ModelSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MENO_",
        env_file=".env",
        # Windows editors start a file with a byte order mark.
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )

    llm_base_url: str | None = None
    """The address of an OpenAI-compatible server, such as `http://localhost:11434/v1`. It comes before the
    two keys below. With none of the three, the [built-in model](models.md#the-built-in-model) answers."""
    llm_model: str | None = None
    """The model's name, which a server's address needs. Unset: `claude-sonnet-5-6` with Anthropic's key, and
    `gpt-6.1-terra` with OpenAI's."""
    llm_background_model: str | None = None
    """A cheaper model of the same provider, for [summaries](reflection.md). Unset: the chat model."""
    llm_api_key: SecretStr | None = None
    """The key for `MENO_LLM_BASE_URL`, if that server needs one."""
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    """Chooses Anthropic. It comes before OpenAI's key."""
    anthropic_workspace_id: str | None = Field(None, validation_alias="ANTHROPIC_WORKSPACE_ID")
    """The workspace to use, such as `wrkspc_01…`. Only an Anthropic key that belongs to no single workspace
    needs it."""
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    """Chooses OpenAI. It is never sent to `MENO_LLM_BASE_URL`."""
    llm_sees_pictures: bool | None = None
    """Whether screenshots are sent to a hosted model. Unset: only to those
    [known to see](models.md#screenshots)."""
    llm_options: Annotated[dict[str, Any] | None, NoDecode] = None
    """A JSON object of [further fields](models.md#request-options) for each request to a hosted model, such as
    `{"temperature": 0.5}`. `null` removes one of Meno's own."""
    llm_prompt_cache: bool = True
    """Whether Anthropic and OpenAI are asked to [cache](models.md#prompt-caching) a conversation's earlier turns."""

    llm_prompt_tokens: int | None = Field(None, ge=512, le=1_000_000)
    """The longest prompt, in tokens. Unset: 24,000 with Anthropic's or OpenAI's key, 2,800 with
    `MENO_LLM_BASE_URL`, and 1,920 with the built-in model."""
    llm_memory_tokens: int | None = Field(None, ge=0, le=500_000)
    """The part of the prompt for recalled memories, half at most. Unset: 3,000, 800 and 200, in that order,
    scaled with the prompt."""
    llm_reply_tokens: int | None = Field(None, ge=16, le=128_000)
    """The longest reply with its reasoning, in tokens. Unset: 8,000, 1,200 and 512, in that order."""

    llm_connect_timeout: float = Field(10, gt=0, le=60)
    """Seconds to open a connection to the model."""
    llm_first_token_timeout: float = Field(180, gt=0, le=600)
    """Seconds of silence before a reply's first word."""
    llm_silence_timeout: float = Field(60, gt=0, le=600)
    """Seconds of silence after it."""
    # This and the longest wait for the built-in model stay under Railway's 15 minutes for a request.
    llm_reply_timeout: float = Field(600, gt=0, le=600)
    """Seconds for a whole reply, with its retries."""
    llm_retries: int = Field(2, ge=0, le=5)
    """Further attempts after a lost connection, overload, a rate limit or a server error."""

    reflection: bool | None = None
    """Whether the model writes [summaries](reflection.md) in the background. Unset: on with a hosted model, and
    off with the built-in one."""
    reflection_quiet_seconds: int = Field(600, ge=0, le=86_400)
    """Seconds without a turn before an open problem is summarised."""

    builtin_model: str | None = None
    """The path of a `.gguf` file, `owner/repo:file.gguf` on Hugging Face, or the `owner/repo` of a SmolLM3 or
    SmolLM2-style model. Unset: [the best that fits](models.md#the-built-in-model)."""
    builtin_threads: int | None = Field(None, ge=1, le=256)
    """Threads for the built-in model. Unset: the usable cores, 8 at most."""
    builtin_queue: int = Field(8, ge=0, le=1000)
    """Requests that may wait for the built-in model. A further one is told to try again."""
    cache_dir: Path = Path.home() / ".cache" / "meno"
    """Where built-in models are kept."""

    @field_validator("llm_base_url")
    @classmethod
    def _is_an_api_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not url.isprintable() or " " in url:
            raise ValueError("MENO_LLM_BASE_URL must be an address such as http://localhost:11434/v1")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("MENO_LLM_BASE_URL takes no password or query; put a key in MENO_LLM_API_KEY")
        # The SDK adds this part itself, and providers' examples often show it.
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("llm_api_key", "anthropic_api_key", "openai_api_key")
    @classmethod
    def _fits_in_a_header(cls, key: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        value = key.get_secret_value().strip() if key else ""
        if not (value.isascii() and value.isprintable()):
            variable = (
                "MENO_LLM_API_KEY" if info.field_name == "llm_api_key" else str(info.field_name).upper()
            )
            raise ValueError(f"{variable} holds a line break or a non-ASCII character; copy the key again")
        return SecretStr(value) if value else None

    @field_validator("anthropic_workspace_id")
    @classmethod
    def _is_a_workspace_id(cls, name: str | None) -> str | None:
        if name and not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise ValueError(
                "ANTHROPIC_WORKSPACE_ID must be a workspace's id, such as wrkspc_01AbC, not its name"
            )
        return name or None

    @field_validator("llm_options", mode="before")
    @classmethod
    def _are_request_fields(cls, given: object) -> object:
        if given is None:
            return None
        try:
            options = json.loads(given) if isinstance(given, str) else given
            json.dumps(options, allow_nan=False)
        except (ValueError, RecursionError):
            options = None
        if not isinstance(options, dict):
            raise ValueError('MENO_LLM_OPTIONS must be a JSON object, such as {"temperature": 0.5}')
        if taken := [name for name in _NOT_OPTIONS if name in options]:
            raise ValueError(f"MENO_LLM_OPTIONS cannot hold {' or '.join(taken)}, which Meno writes itself")
        return options

    @field_validator("builtin_model")
    @classmethod
    def _names_a_model(cls, spec: str | None) -> str | None:
        if spec and not HUB_MODEL.fullmatch(spec) and not Path(spec).expanduser().is_file():
            raise ValueError(
                "MENO_BUILTIN_MODEL must be the path of an existing .gguf file, owner/repo:file.gguf, "
                "or a SmolLM2-style or SmolLM3 owner/repo"
            )
        return spec or None

    @field_validator("cache_dir")
    @classmethod
    def _expand_cache_dir(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @model_validator(mode="after")
    def _model_settings_agree(self) -> Self:
        if self.llm_base_url and not self.llm_model:
            raise ValueError("MENO_LLM_BASE_URL is set, so set MENO_LLM_MODEL to a model of that server")
        # Guessing a provider could send the key to the wrong company.
        if self.llm_api_key and not self.llm_base_url:
            raise ValueError(
                "MENO_LLM_API_KEY is set, so set MENO_LLM_BASE_URL, "
                "or use OPENAI_API_KEY or ANTHROPIC_API_KEY"
            )
        for name in ("llm_model", "llm_background_model"):
            if getattr(self, name) and not self.has_hosted_model:
                raise ValueError(
                    f"MENO_{name.upper()} is set, so set MENO_LLM_BASE_URL, OPENAI_API_KEY or ANTHROPIC_API_KEY; "
                    "MENO_BUILTIN_MODEL chooses the built-in model"
                )
        return self

    @property
    def has_hosted_model(self) -> bool:
        return bool(self.llm_base_url or self.anthropic_api_key or self.openai_api_key)

    @property
    def reflects(self) -> bool:
        """Unless it is asked for, not with the built-in model: docs/reflection.md has the measurement."""
        return self.has_hosted_model if self.reflection is None else self.reflection
