"""The names of the variables that Meno reads, and what to say about one that it does not."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches

from pydantic import AliasChoices
from pydantic_settings import DotEnvSettingsSource

from meno.settings import Settings

_PREFIX = "MENO_"
# compose.yaml reads these from `.env`, and passes that whole file on.
_FOR_COMPOSE = ("MENO_PUBLISH", "MENO_REPLICAS")
# Kubernetes describes every service in the variables of every pod: `meno-redis` gives MENO_REDIS_SERVICE_HOST,
# MENO_REDIS_PORT=tcp://10.0.0.7:6379, MENO_REDIS_PORT_6379_TCP_ADDR and more.
_SERVICE_LINK = re.compile(
    r"\w+_(SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?=|PORT=(tcp|udp|sctp)://)"
)


def variables_of(field: str) -> list[str]:
    alias = Settings.model_fields[field].validation_alias
    if isinstance(alias, AliasChoices):
        return [str(choice) for choice in alias.choices]
    return [str(alias or _PREFIX + field).upper()]


def given_variables() -> dict[str, str]:
    """From `.env` and the environment. Names are in capitals, since Meno reads them in any case."""
    in_file: Mapping[str, str | None] = {}
    # Loading the settings reports a file that cannot be read.
    with suppress(OSError, UnicodeDecodeError):
        in_file = DotEnvSettingsSource(Settings).env_vars
    return {name.upper(): value or "" for name, value in {**in_file, **os.environ}.items()}


def unknown_variables(given: Mapping[str, str], of_commands: Collection[str] = ()) -> list[str]:
    """A sentence for each `MENO_` variable that nothing reads. No value is quoted: it may be a secret."""
    settings = [name for field in Settings.model_fields for name in variables_of(field)]
    known = {*settings, *of_commands, *_FOR_COMPOSE}
    # Without the prefix, which would make all names look alike, and so that MENO_PORT finds PORT.
    by_stem = {name.removeprefix(_PREFIX): name for name in settings if not name.startswith("RAILWAY_")}
    sentences = []
    for name, value in sorted(given.items()):
        if not name.startswith(_PREFIX) or name in known or _SERVICE_LINK.match(f"{name}={value}"):
            continue
        nearest = get_close_matches(name.removeprefix(_PREFIX), by_stem, n=1)
        advice = f"Did you mean {by_stem[nearest[0]]}?" if nearest else "docs/settings.md lists them all."
        sentences.append(f"{name} is not a setting, and is ignored. {advice}")
    return sentences
