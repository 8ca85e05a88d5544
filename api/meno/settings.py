"""Every setting, read from the environment or `.env` and validated at start."""

from pathlib import Path
from typing import Annotated, Literal

from limits import parse_many
from pydantic import AfterValidator, Field, SecretStr, ValidationError

from meno.errors import SetupError
from meno.fields import Lowered
from meno.model_settings import ModelSettings

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def _rate(text: str) -> str:
    try:
        parse_many(text)
    except ValueError:
        raise ValueError("must be a rate such as '30/minute' or '30/minute;500/day'") from None
    return text


Rate = Annotated[str, AfterValidator(_rate)]


class Settings(ModelSettings):
    port: int = Field(5000, ge=1, le=65535, validation_alias="PORT")
    host: str = "127.0.0.1"
    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Path("chroma_memory")
    admin_token: SecretStr | None = None

    embedding_model: str = Field(DEFAULT_EMBEDDING_MODEL, max_length=200)
    embedding_engine: Annotated[Literal["auto", "onnx", "sentence-transformers"], Lowered] = "auto"
    index: Annotated[Literal["chroma"], Lowered] = "chroma"
    open_partitions: int = Field(48, ge=1, le=2000)

    curriculum: Path | None = None
    retention_days: int | None = Field(None, ge=1, le=36_500)

    rate_limits: bool = True
    chat_rate: Rate = "20/minute"
    learner_rate: Rate = "300/minute"
    # A class of 40 behind one address, each at the learner's own limit.
    address_chat_rate: Rate = "800/minute"
    address_rate: Rate = "12000/minute"
    session_rate: Rate = "120/minute;1000/hour"
    max_streams: int = Field(128, ge=1, le=2000)

    @property
    def loopback_only(self) -> bool:
        return self.host in ("localhost", "::1") or self.host.startswith("127.")


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        lines = []
        for fault in error.errors(include_input=False):
            reason = fault["msg"].removeprefix("Value error, ")
            name = str(fault["loc"][0]) if fault["loc"] else ""
            variable = name if name.isupper() else f"MENO_{name.upper()}"
            lines.append(f"{variable}: {reason}" if name else reason)
        raise SetupError("\n".join(lines)) from None
    except UnicodeDecodeError:
        raise SetupError(".env is not UTF-8 text. Save it as UTF-8.") from None
