"""Where a built-in model comes from, and where it is kept."""

from dataclasses import dataclass
from pathlib import Path

from meno.settings.models import HUB_MODEL

# In order of preference. The second is in another format and from another publisher.
DEFAULT_CANDIDATES = (
    "ggml-org/SmolLM3-3B-GGUF:SmolLM3-Q4_K_M.gguf",
    "HuggingFaceTB/SmolLM3-3B",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
)


@dataclass(frozen=True)
class Source:
    # As in MENO_BUILTIN_MODEL.
    spec: str
    # Safe to show to anyone.
    name: str
    # The GGUF file, once it is there.
    path: Path
    repo: str | None = None
    # None for a safetensors repository.
    file: str | None = None


def locate(spec: str, cache_dir: Path) -> Source:
    match = HUB_MODEL.fullmatch(spec)
    if match is None:
        path = Path(spec).expanduser().absolute()
        return Source(spec, path.stem, path)
    repo, file = match["repo"], match["file"]
    name = Path(file).stem if file else repo.partition("/")[2]
    kept_as = file.replace("/", "--") if file else f"{name}.gguf"
    return Source(spec, name, cache_dir / "models" / repo.replace("/", "--") / kept_as, repo, file)
