"""Runs fault scenarios against real servers, prints their figures, and fails on a broken promise."""

import argparse
import sys
import traceback

from benchmarks.faults.scenarios import SCENARIOS, run
from benchmarks.faults.stage import UnavailableError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("scenario", nargs="*", help=f"by default all: {', '.join(SCENARIOS)}")
    parser.add_argument("--short", action="store_true", help="the forms that the tests run")
    given = parser.parse_args()
    if unknown := set(given.scenario) - set(SCENARIOS):
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    failed = False
    for name in given.scenario or SCENARIOS:
        print(name, flush=True)
        try:
            run(name, short=given.short)
        except UnavailableError as reason:
            print(f"  skipped: {reason}")
        except Exception:
            traceback.print_exc()
            failed = True
    return int(failed)


sys.exit(main())
