"""The settings that say where the ledger and the indexes are."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from meno.settings.models import ModelSettings

IndexKind = Literal["chroma", "chroma-cloud", "pgvector", "sqlite-vec", "qdrant", "dashvector"]
_CAN_BE_LOCAL = ("chroma", "sqlite-vec", "qdrant")
_WRITE_PATIENCE = 10


@dataclass(frozen=True, kw_only=True)
class IndexChoice:
    """What the settings say about one index."""

    kind: IndexKind
    directory: Path
    url: str | None = field(default=None, repr=False)
    key: str | None = field(default=None, repr=False)
    namespace: str = "conversation_memories"
    # For a search or a check, which a learner may be waiting for.
    timeout: float = 2
    open_partitions: int = 48
    # For messages: MENO_INDEX or MENO_MIRROR, to which `_URL` and `_KEY` are added.
    setting: str = "MENO_INDEX"

    @property
    def local(self) -> bool:
        """It lives in the data directory, where one process alone may use it."""
        return self.kind in _CAN_BE_LOCAL and self.url is None

    @property
    def write_timeout(self) -> float:
        return _WRITE_PATIENCE * self.timeout


def default_open_partitions(limit_file: Path = Path("/sys/fs/cgroup/memory.max")) -> int:
    """Each takes about 12 MB, and the rest of the server up to 400 MB of a container's limit."""
    try:
        return max(4, min(48, (int(limit_file.read_text()) - 400_000_000) // 12_000_000))
    except (OSError, ValueError):
        return 48


def _url_of(example: str, *schemes: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        try:
            parts = urlsplit(url.get_secret_value().strip())
            if parts.scheme.partition("+")[0] in schemes and parts.port != 0:
                return SecretStr(url.get_secret_value().strip())
        except ValueError:
            pass
        raise ValueError(f"must be a URL such as {example}, with any special characters percent-encoded")

    return AfterValidator(check)


def _spelled_alike(name: object) -> object:
    return name.strip().lower().replace("_", "-") if isinstance(name, str) else name


def _revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value().strip() if secret else None


Kind = Annotated[IndexKind, BeforeValidator(_spelled_alike)]
DatabaseUrl = Annotated[SecretStr, _url_of("postgresql://user:password@host/meno", "postgresql", "postgres")]
RedisUrl = Annotated[SecretStr, _url_of("redis://host:6379", "redis", "rediss")]


class StoreSettings(ModelSettings):
    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Path("chroma_memory")
    """The data directory. Deleting it while the server is stopped gives a fresh start."""
    database_url: DatabaseUrl | None = None
    """Keep the ledger in [PostgreSQL](postgresql.md): `postgresql://user:password@host/database`. Unset: SQLite,
    in the data directory."""
    redis_url: RedisUrl | None = None
    """A `redis://` or `rediss://` URL. Rate limits are then counted there, for all processes."""

    index: Kind = "chroma"
    """The kind of [index](indexes.md)."""
    index_url: SecretStr | None = None
    """The index's server. Unset, `chroma`, `sqlite-vec` and `qdrant` live in the data directory."""
    index_key: SecretStr | None = None
    """The key for that server."""
    mirror: Kind | None = None
    """The kind of a [second index](scaling.md#mirror), which serves while the first is down."""
    mirror_url: SecretStr | None = None
    """The mirror's server."""
    mirror_key: SecretStr | None = None
    """The key for that server."""
    # What every engine accepts as a name.
    index_namespace: str = Field("conversation_memories", pattern=r"^[a-z][a-z0-9_]{1,30}[a-z0-9]$")
    """Names Meno's collections, tables and Redis keys: 3 to 32 of `a-z`, `0-9` and `_`. Deployments that share a
    server each need their own."""
    index_timeout: float = Field(2, ge=0.1, le=20)
    """Seconds for a search on an index server. A write gets ten times as long."""
    open_partitions: int = Field(default_factory=default_open_partitions, ge=1, le=2000)
    """Chroma collections held in memory at once, about 12 MB each. Unset: 48, or what a container's memory limit
    allows."""

    def _choice(
        self, setting: str, kind: IndexKind, url: SecretStr | None, key: SecretStr | None
    ) -> IndexChoice:
        return IndexChoice(
            kind=kind,
            directory=self.data_dir,
            url=_revealed(url or (self.database_url if kind == "pgvector" else None)),
            key=_revealed(key),
            namespace=self.index_namespace,
            timeout=self.index_timeout,
            open_partitions=self.open_partitions,
            setting=setting,
        )

    @property
    def indexes(self) -> list[IndexChoice]:
        """The primary, then any mirror."""
        chosen = [self._choice("MENO_INDEX", self.index, self.index_url, self.index_key)]
        if self.mirror:
            chosen.append(self._choice("MENO_MIRROR", self.mirror, self.mirror_url, self.mirror_key))
        return chosen

    @property
    def uses_data_dir(self) -> bool:
        return self.database_url is None or any(choice.local for choice in self.indexes)

    @model_validator(mode="after")
    def _has_a_mirror_of_its_own(self) -> Self:
        if not self.mirror and (self.mirror_url or self.mirror_key):
            raise ValueError(
                "MENO_MIRROR: name the kind of index that MENO_MIRROR_URL or MENO_MIRROR_KEY is for"
            )
        if len({(choice.kind, choice.url) for choice in self.indexes}) < len(self.indexes):
            raise ValueError(
                "MENO_MIRROR: it is the same index as MENO_INDEX. Set MENO_MIRROR_URL, or another kind"
            )
        return self
