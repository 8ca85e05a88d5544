"""The third-party scripts of the chat page: their versions, their hashes, and where they are installed."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

NPM_CDN = "https://cdn.jsdelivr.net/npm/"


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    # The integrity hash of each file that a page loads. No other file is served.
    files: Mapping[str, str]

    @property
    def folder(self) -> str:
        """Its part of an address, here as on the CDN."""
        return f"{self.name}@{self.version}/"

    def installed_under(self, roots: Iterable[Path]) -> Path | None:
        return next(filter(self._is_in, (root / "node_modules" / self.name for root in roots)), None)

    def _is_in(self, directory: Path) -> bool:
        try:
            return bool(json.loads((directory / "package.json").read_bytes())["version"] == self.version)
        except (OSError, ValueError, LookupError, TypeError):
            return False


# Written by `npm run pin`.
_PINS = json.loads(Path(__file__).with_suffix(".json").read_bytes())
PYODIDE = Library("pyodide", **_PINS["pyodide"])
# The editor's ES modules, of one file each.
MODULES = tuple(Library(name, **pin) for name, pin in _PINS.items() if name != PYODIDE.name)
