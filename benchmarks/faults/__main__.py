"""Runs fault scenarios against real servers, prints their figures, and fails on a broken promise."""

import argparse
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.faults.scenarios import SCENARIOS, run
from benchmarks.faults.stage import Options, UnavailableError, report
from tests.support import vectors


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("scenario", nargs="*", help=f"by default all: {', '.join(SCENARIOS)}")
    parser.add_argument("--short", action="store_true", help="the forms that the tests run")
    parser.add_argument("--kills", type=_count, default=Options.kills, help="how many (%(default)s)")
    parser.add_argument("--tars", type=_count, default=Options.tars, help="how many (%(default)s)")
    parser.add_argument("--turns", type=_count, default=Options.turns, help="of long_run (%(default)s)")
    parser.add_argument("--checkout", type=Path, metavar="DIR", help="also measure this Meno, for a baseline")
    large = parser.add_argument_group("large_ledger")
    large.add_argument("--megabytes", type=_count, default=Options.megabytes, help="its size (%(default)s)")
    large.add_argument("--keep", type=Path, metavar="DIR", help="build it here, or reuse the one that is")
    given = parser.parse_args()
    if given.checkout and not (given.checkout / "api/meno").is_dir():
        parser.error(f"{given.checkout} is no checkout of Meno")
    options = Options(given.kills, given.tars, given.turns, given.megabytes, given.keep, given.checkout)
    if unknown := set(given.scenario) - set(SCENARIOS):
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    failed = False
    for name in given.scenario or SCENARIOS:
        print(name, flush=True)
        began = time.monotonic()
        try:
            run(name, short=given.short, options=options)
            report("passed in", f"{time.monotonic() - began:.0f} s")
        except UnavailableError as reason:
            print(f"  skipped: {reason}")
        except Exception:
            traceback.print_exc()
            failed = True
    return int(failed)


# As in the tests, forked servers embed each text once between them.
with tempfile.TemporaryDirectory(prefix="meno-vectors-") as os.environ[vectors.FOLDER]:
    sys.exit(main())
