"""The settings of the server itself, by topic. The docstrings become docs/settings.md: run `make docs`."""

from pathlib import Path
from typing import Annotated, Literal

from limits import parse_many
from pydantic import AfterValidator, AliasChoices, BaseModel, Field, SecretStr

from meno.core.fields import Lowered

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

RAILWAY_SIGNS = tuple(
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
Folder = Annotated[Path, AfterValidator(Path.expanduser)]


class _Topic(BaseModel, use_attribute_docstrings=True):
    """One section of the settings page."""


class AccessSettings(_Topic):
    access_code: SecretStr | None = None
    """Needed to become a guest, or to sign up with an empty account. Unset, anyone who reaches the server can
    use it. Changing it shuts out nobody who is already in."""
    guests: bool = True
    """Whether a visitor can chat without an [account](accounts.md). With `false`, earlier guests can only sign
    up, export or erase."""
    admin_token: SecretStr | None = None
    """As a bearer token, it unlocks all of [`/stats`](operations.md#statistics), `/metrics` and the download of
    a backup."""


class TeachingSettings(_Topic):
    strict_only: bool = False
    """Offer only the [strict tutor](strict.md). Earlier conversations with the normal one can be read, but not
    continued."""
    curriculum: Path | None = None
    """Your own copy of `api/meno/memory/curriculum.toml`, which lists the [concepts](learning.md#concepts)."""
    exercises: Folder | None = None
    """A folder of [your own exercises](practice.md#adding-exercises)."""
    pyodide_dir: Folder | None = None
    """A folder to serve [Pyodide and its packages](running-code.md#where-third-party-code-comes-from) from, so
    that no CDN is used. Unset: `node_modules/pyodide`, or else a CDN."""


class MemorySettings(_Topic):
    retention_days: int | None = Field(None, ge=1, le=36_500)
    """[Forget](memory.md#forgetting) every learner's unpinned memories after this many days. Unset, they stay."""
    embedding_model: str = Field(DEFAULT_EMBEDDING_MODEL, max_length=200)
    """The [model that turns text into vectors](memory.md#embedding-models) for recall."""
    embedding_engine: Annotated[Literal["auto", "onnx", "sentence-transformers"], Lowered] = "auto"
    """What runs that model. `auto` is ONNX for the default one."""
    embedding_precision: Annotated[Literal["int8", "fp32"], Lowered] = "int8"
    """For the default model on ONNX. `fp32` is slower, and recalls nearly the same."""


class QuotaSettings(_Topic):
    service_daily_turns: int = Field(20_000, ge=0)
    """Model calls for the whole service in a UTC day. This is [what caps the bill](operations.md#quotas).
    0 means no limit."""
    learner_daily_turns: int = Field(500, ge=0)
    """Model calls for one learner in a UTC day. 0 means no limit."""
    learner_storage_mb: int = Field(512, ge=0)
    """MiB of [one learner's](accounts.md#quotas) data in the ledger. 0 means no limit."""
    learner_daily_passages: int = Field(20_000, ge=0)
    """Passages, each of up to about 1,000 characters, that are embedded for one learner in a UTC day. 0 means no
    limit."""
    learner_daily_import_passages: int = Field(500_000, ge=0)
    """The same for imports, so that a large one leaves the day's chats alone. 0 means no limit."""
    course_materials_mb: int = Field(500, ge=1)
    """Megabytes of files that one course's materials may hold. They do not count against an instructor's own
    quotas."""
    rate_limits: bool = True
    """`false` lifts every rate and daily quota here, but not the quota for storage. It is for benchmarks."""
    chat_rate: Rate = "20/minute"
    """One learner's messages."""
    learner_rate: Rate = "300/minute"
    """One learner's requests."""
    address_chat_rate: Rate = "800/minute"
    """Messages from one address. The default suits a class of 40 behind one router, each at their own limit."""
    address_rate: Rate = "12000/minute"
    """Requests from one address."""
    session_rate: Rate = "120/minute;1000/hour"
    """New guests from one address."""
    password_rate: Rate = "5/minute;30/hour"
    """Failed attempts at one account, from one address."""
    account_password_rate: Rate = "100/hour"
    """Failed attempts at one account, from anywhere."""


class BackupSettings(_Topic):
    backup_dir: Folder | None = None
    """Where [scheduled backups](operations.md#schedule-and-expiry) and set-aside files go. It must be outside
    the data directory. Unset: `backups` beside `chroma_memory`, or `NAME-backups` beside a data directory of
    another name."""
    backup_hours: int = Field(24, ge=0, le=8760)
    """Hours between scheduled backups. 0 turns them off."""
    backup_keep: int = Field(7, ge=1, le=1000)
    """How many scheduled backups are kept."""
    backup_days: int = Field(30, ge=1, le=36_500)
    """Scheduled backups and set-aside files are deleted after this many days."""


class ServerSettings(_Topic):
    port: int = Field(5000, ge=1, le=65535, validation_alias="PORT")
    """The port to listen on."""
    host: str = "127.0.0.1"
    """The address to listen on. `0.0.0.0` serves other machines."""
    trust_proxy: bool = False
    """Believe the `X-Real-IP` and `X-Forwarded-Proto` headers. Set it only behind a [proxy](deploy.md#nginx)."""
    workers: int = Field(1, ge=1, le=256)
    """Processes in this server. More than one [needs shared stores](scaling.md#workers-and-replicas).
    `WEB_CONCURRENCY` is ignored."""
    max_streams: int = Field(512, ge=1, le=2000)
    """Replies that a worker writes at once. A further one gets a 503."""
    max_import_mb: int = Field(640, ge=1, le=4096)
    """The largest file to import, in MiB. It waits in `TMPDIR`, not in memory. Keep it a quarter above
    `MENO_LEARNER_STORAGE_MB`, so that the export of a full history fits."""
    max_spool_mb: int = Field(1024, ge=1, le=1_000_000)
    """MiB of `TMPDIR` for each worker's [unfinished uploads and unread responses](deploy.md#bodies-and-responses).
    At least twice the largest import is allowed."""
    client_timeout: float = Field(30, gt=0, le=3600)
    """Seconds for which a [slow client](deploy.md#slow-clients) may keep the server waiting."""
    drain_seconds: int = Field(20, ge=0, le=900)
    """Seconds for which replies may run on [after SIGTERM](deploy.md#stopping)."""
    log_format: Annotated[Literal["auto", "json", "text"], Lowered] = "auto"
    """`auto` is text on a terminal, and JSON lines elsewhere."""
    run_as: str | None = None
    """When started as root, hand the data and backups to this user, and become it. The image sets `meno`."""
    disposable_data: bool = False
    """Start on Railway without a volume, and lose everything at each deploy."""
    railway_volume: Path | None = Field(None, validation_alias="RAILWAY_VOLUME_MOUNT_PATH")
    """Set by [Railway](deploy.md#railway). The data and backup directories then default to folders on it."""
    railway_name: str | None = Field(None, validation_alias=AliasChoices(*RAILWAY_SIGNS))
    """Set by Railway. With any of these, or a volume, `MENO_HOST` defaults to `0.0.0.0` and `MENO_TRUST_PROXY`
    to `true`."""
