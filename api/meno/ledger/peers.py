"""How the processes that share a ledger agree on who does what."""

from typing import Protocol

from meno.settings import Settings


class Peers(Protocol):
    """Whatever a process holds is freed when it dies or stays frozen. Any call may raise `StorageError`."""

    def attend(self, *, alone: bool) -> bool:
        """Announce this process until it closes. False if it, or one already there, has to be alone."""

    def others_attend(self) -> bool:
        """Whether another process attends."""

    def take(self, name: str) -> bool:
        """True if this process holds the name now, whether or not it did before."""

    def release(self, name: str) -> None: ...

    def held_elsewhere(self, name: str) -> bool: ...

    def tell(self, message: str) -> None:
        """To every process that attends."""

    def heard(self) -> list[str]:
        """What has been told since the last call."""

    def close(self) -> None: ...


class NoPeers:
    """With SQLite, the lock on the data directory keeps any second server out."""

    def attend(self, *, alone: bool) -> bool:
        return True

    def others_attend(self) -> bool:
        return False

    def take(self, name: str) -> bool:
        return True

    def release(self, name: str) -> None:
        pass

    def held_elsewhere(self, name: str) -> bool:
        return False

    def tell(self, message: str) -> None:
        pass

    def heard(self) -> list[str]:
        return []

    def close(self) -> None:
        pass


def open_peers(settings: Settings) -> Peers:
    if settings.database_url is None:
        return NoPeers()
    from meno.ledger.postgres.peers import PostgresPeers

    return PostgresPeers(settings.database_url.get_secret_value())
