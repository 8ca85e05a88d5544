"""Where a built-in model comes from, and where it is kept."""

from dataclasses import dataclass
from pathlib import Path

from meno.settings.models import HUB_MODEL

BEST_NAME = "SmolLM3-3B"
READY_MADE, CONVERTED = "ggml-org/SmolLM3-3B-GGUF:SmolLM3-Q4_K_M.gguf", "HuggingFaceTB/SmolLM3-3B"
SMALLER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# In order of preference.
DEFAULT_CANDIDATES = (READY_MADE, CONVERTED, SMALLER)
# An installation that has settled on one of these keeps it.
LESSER = (SMALLER, "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF:qwen2.5-coder-1.5b-instruct-q4_k_m.gguf")
# The commits that are downloaded, so that a new upload cannot change the tutor. Any other comes from `main`.
REVISIONS = {
    READY_MADE.partition(":")[0]: "4965cb60b150737b68a0408c36aeefb65078f894",
    CONVERTED: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    SMALLER: "31b70e2e869a7173562077fd711b654946d38674",
}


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

    @property
    def is_there(self) -> bool:
        try:
            return self.path.exists()
        except OSError:
            return False

    @property
    def is_best(self) -> bool:
        return self.spec in (READY_MADE, CONVERTED)


def locate(spec: str, cache_dir: Path) -> Source:
    match = HUB_MODEL.fullmatch(spec)
    if match is None:
        path = Path(spec).expanduser().absolute()
        return Source(spec, path.stem, path)
    repo, file = match["repo"], match["file"]
    name = Path(file).stem if file else repo.partition("/")[2]
    kept_as = file.replace("/", "--") if file else f"{name}.gguf"
    name = BEST_NAME if spec == READY_MADE else name
    return Source(spec, name, cache_dir / "models" / repo.replace("/", "--") / kept_as, repo, file)
