"""Runs `openid-provider.mjs`, and signs in there as a person would."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import requests

from tests.support.needs import missing, program

SCRIPT = Path(__file__).parents[2] / "scripts/openid-provider.mjs"


@contextmanager
def openid_provider():
    """Gives the settings that connect Meno to it."""
    if not (SCRIPT.parents[1] / "node_modules/oidc-provider").is_dir():
        missing("oidc-provider is not installed: run npm ci")
    with subprocess.Popen(
        [program("node"), SCRIPT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:
        issuer = next(line for line in node.stdout if line.startswith("issuer ")).split()[1]
        yield {"oidc_issuer": issuer, "oidc_client_id": "meno", "oidc_client_secret": "shared"}


def sign_in_at(address, person):
    """The address that the provider sends the browser back to. A person of None declines."""
    with requests.Session() as browser:
        form = browser.get(address).url
        resumed = browser.post(form, {"person": json.dumps(person)}, allow_redirects=False).headers[
            "Location"
        ]
        return browser.get(urljoin(form, resumed), allow_redirects=False).headers["Location"]
