"""Skips a test whose program is missing, except in CI, where that is a failure."""

import os
import shutil

import pytest


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") or missing(f"{name} is not installed")
