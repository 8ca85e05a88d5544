"""Whether llama.cpp runs on this machine at all. That is worth knowing before gigabytes are downloaded."""

import subprocess
import sys

IMPORT_SECONDS = 60


def why_unloadable() -> str | None:
    """For the operator. It is tried in a child, because an unsuitable processor kills the importing process."""
    command = [sys.executable, "-P", "-c", "import xllamacpp"]
    try:
        tried = subprocess.run(
            command, capture_output=True, errors="replace", timeout=IMPORT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        # A slow machine proves nothing.
        return None
    if tried.returncode == 0:
        return None
    reason = tried.stderr.strip().rpartition("\n")[2] or f"status {tried.returncode}"
    cure = (
        "Install libgomp: on Debian and Ubuntu, `apt install libgomp1`."
        if "libgomp" in reason
        else "Reinstall xllamacpp, or use a hosted model."
    )
    return f"llama.cpp does not load on this machine ({reason}). {cure}"
