"""Every setting, read from the environment or `.env` and validated at start."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError, model_validator

from meno.core.errors import SetupError
from meno.settings.school import SchoolSettings
from meno.settings.stores import StoreSettings
from meno.settings.topics import (
    DEFAULT_EMBEDDING_MODEL,
    RAILWAY_SIGNS,
    AccessSettings,
    BackupSettings,
    MemorySettings,
    QuotaSettings,
    Rate,
    ServerSettings,
    TeachingSettings,
)

__all__ = ["DEFAULT_EMBEDDING_MODEL", "Rate", "Settings", "load_settings"]


class Settings(
    StoreSettings,
    AccessSettings,
    SchoolSettings,
    TeachingSettings,
    MemorySettings,
    QuotaSettings,
    BackupSettings,
    ServerSettings,
):
    @model_validator(mode="before")
    @classmethod
    def _with_railway_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        volume = given.get("RAILWAY_VOLUME_MOUNT_PATH")
        if not volume and given.keys().isdisjoint(RAILWAY_SIGNS):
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
    except PermissionError:
        raise SetupError("This user may not read .env. Run Meno as its owner, in its folder.") from None
