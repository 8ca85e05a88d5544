"""What an operator is told about the settings of school sign-in."""

import json
import sys

import pytest

from meno.core.errors import SetupError
from meno.ops.deployment import require_fit_to_serve
from meno.settings import load_settings

PLATFORM = {
    "issuer": "https://moodle.example",
    "client_id": 10000000000001,
    "deployment_ids": 3,
    "auth_login_url": "https://moodle.example/mod/lti/auth.php",
    "key_set_url": "https://moodle.example/mod/lti/certs.php",
}
PROVIDER = {"MENO_OIDC_ISSUER": "https://login.example", "MENO_OIDC_CLIENT_ID": "meno"}


def platforms(*entries):
    return {"MENO_LTI_PLATFORMS": json.dumps(entries)}


@pytest.fixture
def load(monkeypatch, tmp_path):
    def load_with(variables):
        (tmp_path / ".env").write_text("".join(f"{name}={value}\r\n" for name, value in variables.items()))
        monkeypatch.chdir(tmp_path)
        return load_settings()

    return load_with


def test_settings_are_read_as_people_type_them(load):
    settings = load(
        PROVIDER | {"MENO_OIDC_DOMAIN": "@School.edu, b.ac.uk", "MENO_LTI_PLATFORMS": json.dumps(PLATFORM)}
    )
    (platform,) = settings.lti_platforms
    assert (platform.client_id, platform.deployment_ids) == ("10000000000001", ("3",))
    assert settings.oidc_domain == ("school.edu", "b.ac.uk")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"MENO_LTI_PLATFORMS": "[{issuer: 1}]"}, "MENO_LTI_PLATFORMS: must be JSON"),
        (platforms(PLATFORM | {"deployment_ids": []}), r"platform\[0\].deployment_ids"),
        (platforms(PLATFORM | {"key_set_url": "http://moodle.example"}), "key_set_url: .*https://"),
        (platforms(PLATFORM, PLATFORM), "twice"),
        ({"MENO_OIDC_ISSUER": "https://login.example"}, "MENO_OIDC_CLIENT_ID must be set"),
        (PROVIDER | {"MENO_OIDC_DOMAIN": "*.school.edu"}, "MENO_OIDC_DOMAIN: must be a domain"),
    ],
)
def test_a_wrong_setting_is_named(load, variables, message):
    with pytest.raises(SetupError, match=message):
        load(variables)


@pytest.mark.parametrize(
    ("variables", "module", "extra"),
    [(platforms(PLATFORM), "pylti1p3", "lti"), (PROVIDER, "authlib", "oidc")],
)
def test_a_missing_extra_stops_the_start(load, monkeypatch, variables, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    require_fit_to_serve(load({}))
    with pytest.raises(SetupError, match=f"make install EXTRAS={extra}$"):
        require_fit_to_serve(load(variables))
