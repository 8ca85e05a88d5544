"""Hands tests to parallel workers, the longest first, so that no worker is left alone at the end."""

from xdist.scheduler import LoadFileScheduling

# Their tests are long and share no fixture, so each goes to whichever worker is free.
SPREAD = (
    "tests/web/test_openapi.py",
    "tests/memory/test_embedding.py",
    "tests/test_packaging.py",
    "tests/test_faults.py",
)
# Any other file stays on one worker. These take half a minute or more by `--durations=0`, or start browsers.
# Those stay together, so that a worker starts one browser for them all.
LONG = (
    "tests/browser/test_runner.py",
    "tests/browser/test_workspace.py",
    "tests/browser/test_journey.py",
    "tests/browser/",
    "tests/test_backups.py",
    "tests/test_deploy.py",
    "tests/tutor/reflection/",
    "tests/memory/test_recall.py",
    "tests/release/",
    "tests/llm/test_builtin",
    "tests/test_",
    "tests/memory/",
    "tests/web/",
)


def rank(test_id):
    """Tests are run in this order."""
    order = SPREAD + LONG
    return next((number for number, start in enumerate(order) if test_id.startswith(start)), len(order))


class Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return nodeid if nodeid.startswith(SPREAD) else super()._split_scope(nodeid)
