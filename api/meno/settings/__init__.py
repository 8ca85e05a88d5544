"""Every setting, read from the environment or `.env` and validated at start."""

from pathlib import Path
from typing import Annotated, Any, Literal

from limits import parse_many
from pydantic import (
    AfterValidator,
    AliasChoices,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from meno.core.errors import SetupError
from meno.core.fields import Lowered
from meno.settings.stores import StoreSettings

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


_RAILWAY_SIGNS = tuple(
    f"RAILWAY_{name}"
    for name in ("ENVIRONMENT", "ENVIRONMENT_ID", "ENVIRONMENT_NAME", "PROJECT_ID", "SERVICE_ID")
)


def _rate(text: str) -> str:
    try:
        parse_many(text)
    except ValueError:
        raise ValueError("must be a rate such as '30/minute' or '30/minute;500/day'") from None
    return text


Rate = Annotated[str, AfterValidator(_rate)]


class Settings(StoreSettings):
    port: int = Field(5000, ge=1, le=65535, validation_alias="PORT")
    host: str = "127.0.0.1"
    workers: int = Field(1, ge=1, le=256)
    admin_token: SecretStr | None = None
    access_code: SecretStr | None = None
    strict_only: bool = False
    guests: bool = True
    # A quarter more than `learner_storage_mb`, so that the export of a full history fits.
    max_import_mb: int = Field(640, ge=1, le=4096)
    client_timeout: float = Field(30, gt=0, le=3600)
    max_spool_mb: int = Field(1024, ge=1, le=1_000_000)
    trust_proxy: bool = False
    disposable_data: bool = False
    run_as: str | None = None
    drain_seconds: int = Field(20, ge=0, le=900)
    railway_volume: Path | None = Field(None, validation_alias="RAILWAY_VOLUME_MOUNT_PATH")
    railway_name: str | None = Field(None, validation_alias=AliasChoices(*_RAILWAY_SIGNS))

    embedding_model: str = Field(DEFAULT_EMBEDDING_MODEL, max_length=200)
    embedding_engine: Annotated[Literal["auto", "onnx", "sentence-transformers"], Lowered] = "auto"
    embedding_precision: Annotated[Literal["int8", "fp32"], Lowered] = "int8"

    pyodide_dir: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    curriculum: Path | None = None
    exercises: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    retention_days: int | None = Field(None, ge=1, le=36_500)

    backup_dir: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    backup_hours: int = Field(24, ge=0, le=8760)
    backup_keep: int = Field(7, ge=1, le=1000)
    backup_days: int = Field(30, ge=1, le=36_500)

    log_format: Annotated[Literal["auto", "json", "text"], Lowered] = "auto"

    learner_daily_turns: int = Field(500, ge=0)
    service_daily_turns: int = Field(20_000, ge=0)
    learner_storage_mb: int = Field(512, ge=0)
    learner_daily_passages: int = Field(20_000, ge=0)
    learner_daily_import_passages: int = Field(500_000, ge=0)
    rate_limits: bool = True
    chat_rate: Rate = "20/minute"
    learner_rate: Rate = "300/minute"
    # A class of 40 behind one address, each at the learner's own limit.
    address_chat_rate: Rate = "800/minute"
    address_rate: Rate = "12000/minute"
    session_rate: Rate = "120/minute;1000/hour"
    # Failed attempts at one account: from one address, and from anywhere.
    password_rate: Rate = "5/minute;30/hour"
    account_password_rate: Rate = "100/hour"
    max_streams: int = Field(512, ge=1, le=2000)

    @model_validator(mode="before")
    @classmethod
    def _with_railway_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        volume = given.get("RAILWAY_VOLUME_MOUNT_PATH")
        if not volume and given.keys().isdisjoint(_RAILWAY_SIGNS):
            return given
        on_volume = (
            {"data_dir": Path(volume, "chroma_memory"), "backup_dir": Path(volume, "backups")}
            if volume
            else {}
        )
        return {"host": "0.0.0.0", "trust_proxy": True, **on_volume, **given}

    @property
    def on_railway(self) -> bool:
        return bool(self.railway_name or self.railway_volume)

    @property
    def backups(self) -> Path:
        """Beside the data directory, so that neither a tar of it nor an erasure has to reckon with them."""
        directory = self.data_dir.absolute()
        name = "backups" if directory.name == "chroma_memory" else f"{directory.name}-backups"
        return self.backup_dir or directory.parent / name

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
