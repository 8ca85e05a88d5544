"""Which built-in model an installation uses, and what to tell it when that is not the best one."""

from pathlib import Path

from meno.llm.builtin import machine
from meno.llm.builtin.source import (
    BEST_NAME,
    CONVERTED,
    DEFAULT_CANDIDATES,
    LESSER,
    READY_MADE,
    Source,
    locate,
)
from meno.settings.models import ModelSettings

# The engine, its context and the server together take 3 GB. A machine that is sold as 4 GB has this.
MEMORY_BYTES = 3.5e9
# The ready file has 1.9 GB. Converting needs room for it beside the 6.2 GB that it is made from.
READY_DISK_BYTES, CONVERTING_DISK_BYTES = 2.2e9, 8.4e9


def choice_file(settings: ModelSettings) -> Path:
    return settings.cache_dir / "models" / "chosen"


def chosen(settings: ModelSettings) -> Source | None:
    """The model that the settings name, or else the one that an earlier start settled on."""
    if settings.builtin_model:
        return locate(settings.builtin_model, settings.cache_dir)
    try:
        spec = choice_file(settings).read_text(errors="replace").strip()
    except OSError:
        return None
    if spec not in (*DEFAULT_CANDIDATES, *LESSER):
        return None
    source = locate(spec, settings.cache_dir)
    return source if source.is_there else None


def candidates(settings: ModelSettings) -> list[Source]:
    """For a first start, in order of preference."""
    return [locate(spec, settings.cache_dir) for spec in DEFAULT_CANDIDATES]


def first_to_try(settings: ModelSettings) -> Source:
    return next(source for source in candidates(settings) if not shortage(source))


def shortage(source: Source) -> str | None:
    """What this machine lacks for a model. A lesser one is always worth trying."""
    if not source.is_best:
        return None
    if machine.memory_bytes() < MEMORY_BYTES:
        return f"{MEMORY_BYTES / 1e9:g} GB of memory"
    needed = READY_DISK_BYTES if source.file else CONVERTING_DISK_BYTES
    if not source.is_there and machine.disk_bytes(source.path.parent) < needed:
        return f"{needed / 1e9:g} GB of free disk space{'' if source.file else ' to be converted'}"
    return None


def advice(source: Source, settings: ModelSettings) -> str:
    """Why a better model is not in use, or how to get it. Anyone may read it, so it holds no path."""
    if source.spec not in LESSER:
        return ""
    better = f"{BEST_NAME} is the recommended built-in model"
    if settings.builtin_model:
        how = f"set MENO_BUILTIN_MODEL={CONVERTED} and restart"
    else:
        how = "delete models/chosen in Meno's cache directory (MENO_CACHE_DIR) and restart"
    routes = (locate(spec, settings.cache_dir) for spec in (READY_MADE, CONVERTED))
    if lacking := next(filter(None, map(shortage, routes)), None):
        return f"{better}, but needs {lacking}, so {source.name} is used. With more, {how}."
    return f"{better}, and this server still uses {source.name}. To switch, {how}."
