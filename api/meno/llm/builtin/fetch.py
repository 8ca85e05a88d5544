"""The child process that downloads and converts a model. Its memory goes back to the system when it ends."""

import fcntl
import io
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from tqdm import tqdm  # type: ignore[import-untyped]

from meno.llm.builtin import convert
from meno.llm.builtin.child import attach
from meno.llm.builtin.source import REVISIONS

Report = Callable[..., None]
Download = Callable[[str, Callable[[float], None]], Path]


def fetch(repo: str, file: str | None, target: Path, report: Report) -> None:
    """`target` appears whole or not at all."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with (target.parent / "lock").open("w") as lock:
        report(state="downloading", progress=None)
        fcntl.flock(lock, fcntl.LOCK_EX)
        if target.exists():
            return
        work = target.parent / "unfinished"
        work.mkdir(exist_ok=True)
        # An interrupted run's complete files are used again, but the hub client cannot resume the others.
        for leftover in work.rglob("*.incomplete"):
            leftover.unlink()
        result = work / "model.incomplete"
        download = partial(_download, repo, _revision(repo, file or convert.CONFIG, report), work)
        if file is None:
            _download_and_convert(download, result, report)
        else:
            downloaded = download(file, partial(_report_download, report, 0, 1))
            if downloaded.is_relative_to(work):
                result = downloaded
            else:
                shutil.copyfile(downloaded, result)
        with result.open("rb") as written:
            os.fsync(written.fileno())
        result.replace(target)
        shutil.rmtree(work)


def _revision(repo: str, file: str, report: Report) -> str | None:
    """The pinned commit, or None for `main`: a history can be rewritten, and a mirror may hold only the newest."""
    pinned = REVISIONS.get(repo)
    if pinned is None or isinstance(try_to_load_from_cache(repo, file, revision=pinned), str):
        return pinned
    try:
        get_hf_file_metadata(hf_hub_url(repo, file, revision=pinned))
    except HfHubHTTPError as error:
        if error.response.status_code in (403, 404):
            report(warning=f"{repo} is not served at commit {pinned}, so its main branch is tried")
            return None
    except Exception:
        # Offline, a copy in Hugging Face's own cache will do. If there is none, the download says what is wrong.
        return None if isinstance(try_to_load_from_cache(repo, file), str) else pinned
    return pinned


def _download_and_convert(download: Download, result: Path, report: Report) -> None:
    small = (convert.CONFIG, convert.TOKENIZER, convert.TOKENIZER_CONFIG)
    files = {name: download(name, lambda _: None) for name in small}
    for name in (convert.TEMPLATE, convert.WEIGHTS_INDEX):
        # Most checkpoints have neither. If one is needed but was not to be had, a later step fails.
        with suppress(HfHubHTTPError, LocalEntryNotFoundError):
            files[name] = download(name, lambda _: None)
    convert.check_supported(files)
    weights = convert.weight_files(files)
    for done, name in enumerate(weights):
        files[name] = download(name, partial(_report_download, report, done, len(weights)))
    report(state="converting", progress=0.0)
    convert.convert(files, result, lambda share: report(state="converting", progress=share))


def _report_download(report: Report, files_done: int, files: int, share: float) -> None:
    report(state="downloading", progress=(files_done + share) / files)


def _download(
    repo: str, revision: str | None, work: Path, file: str, report: Callable[[float], None]
) -> Path:
    """Uses Hugging Face's own cache, but adds nothing to it: the gigabytes would be left there for good."""
    cached = try_to_load_from_cache(repo, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)

    class Progress(tqdm):  # type: ignore[misc]
        # The hub client may keep two bars for one file: bytes received and bytes written.
        furthest = 0.0

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: object, **__: object) -> None:
            if self.total:
                Progress.furthest = max(Progress.furthest, min(self.n / self.total, 1.0))
                report(Progress.furthest)

    return Path(hf_hub_download(repo, file, revision=revision, local_dir=work, tqdm_class=Progress))


def _explain(error: Exception) -> str:
    """The hub client's own messages run to many lines and may hold signed addresses."""
    for cause in (error, error.__cause__):
        if isinstance(cause, HfHubHTTPError):
            return f"Hugging Face answered {cause.response.status_code}"
    if isinstance(error, LocalEntryNotFoundError):
        return "Hugging Face cannot be reached"
    if isinstance(error, convert.UnsupportedModelError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror} (the model is kept in MENO_CACHE_DIR)"
    return type(error).__name__


def main() -> None:
    orders, report = attach()
    try:
        fetch(orders["repo"], orders["file"], Path(orders["target"]), report)
    except Exception as error:
        report(error=_explain(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
