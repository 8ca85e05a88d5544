"""The settings that choose and tune the language model."""

import re
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

# `owner/repo` or `owner/repo:file.gguf`. With no colon, a name that ends in .gguf is a local path.
HUB_MODEL = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?::(?P<file>(?:\w[\w.-]*/)*\w[\w.-]*\.gguf))?"
)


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
    )

    llm_base_url: str | None = None
    llm_model: str | None = None
    llm_background_model: str | None = None
    llm_api_key: SecretStr | None = None
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    llm_sees_pictures: bool | None = Field(
        None,
        description="Whether screenshots are sent to the model. Unset, they are for the models of Anthropic, "
        "OpenAI and Gemini that can see, also through OpenRouter, and for no other.",
    )

    # Unset, each takes the default of the kind of model in use.
    llm_prompt_tokens: int | None = Field(None, ge=512, le=1_000_000)
    llm_memory_tokens: int | None = Field(None, ge=0, le=500_000)
    llm_reply_tokens: int | None = Field(None, ge=16, le=128_000)

    llm_connect_timeout: float = Field(10, gt=0, le=60)
    llm_first_token_timeout: float = Field(180, gt=0, le=600)
    llm_silence_timeout: float = Field(60, gt=0, le=600)
    # This and the longest wait for the built-in model stay under Railway's 15 minutes for a request.
    llm_reply_timeout: float = Field(600, gt=0, le=600)
    llm_retries: int = Field(2, ge=0, le=5)

    reflection: bool | None = None
    reflection_quiet_seconds: int = Field(600, ge=0, le=86_400)

    builtin_model: str | None = None
    builtin_threads: int | None = Field(None, ge=1, le=256)
    builtin_queue: int = Field(8, ge=0, le=1000)
    cache_dir: Path = Path.home() / ".cache" / "meno"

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
