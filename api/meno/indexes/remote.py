"""What every index on a server shares: its address, and the words for what an operator must fix."""

from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from meno.core.errors import SetupError
from meno.settings.stores import IndexChoice


class IndexServerError(Exception):
    """The server cannot be reached, failed, or has lost something. Its message holds no secret."""


class NotThereError(IndexServerError):
    """The collection was deleted, or never made."""


@dataclass(frozen=True)
class Address:
    origin: str
    path: str
    # For a proxy in front of the server. Kept out of the URL, which HTTP libraries log.
    login: tuple[str, str] | None = field(repr=False)

    @property
    def place(self) -> str:
        return self.origin + self.path


def malformed_url(choice: IndexChoice, example: str) -> SetupError:
    return SetupError(
        f"{choice.setting}_URL: for {choice.kind} it must be a URL such as {example}, "
        "with any special characters percent-encoded."
    )


def address_of(choice: IndexChoice, url: str, example: str) -> Address:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # An @ after the host is a password that was cut short by a slash.
    if (
        not usable
        or parts.query
        or parts.fragment
        or "@" in parts.path
        or " " in url
        or not url.isprintable()
    ):
        raise malformed_url(choice, example)
    user, _, host = parts.netloc.rpartition("@")
    login = (unquote(parts.username or ""), unquote(parts.password or "")) if user else None
    return Address(f"{parts.scheme}://{host}", parts.path.rstrip("/"), login)


def refused_key(choice: IndexChoice, place: str) -> SetupError:
    problem = "refused the key" if choice.key else "asks for a key"
    return SetupError(
        f"{choice.setting}_KEY: {place} {problem}. Set it to one that may read and write there."
    )


def another_kind_of_server(choice: IndexChoice, place: str, expected: str) -> SetupError:
    return SetupError(f"{choice.setting}_URL: {place} does not answer as {expected} does. Check the address.")


def foreign(what: str, place: str, advice: str = "") -> SetupError:
    return SetupError(
        f"MENO_INDEX_NAMESPACE: {place} has a {what} that is not this Meno's, and it is left untouched. "
        f"Set MENO_INDEX_NAMESPACE to another name.{advice}"
    )
