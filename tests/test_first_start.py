"""What a start and the doctor tell a new operator, and the files that they copy."""

import configparser
import logging
import re
from pathlib import Path

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from meno.ops.overview import log_overview, open_door_warning
from meno.settings import Settings, load_settings
from meno.settings.variables import given_variables, unknown_variables, variables_of

pytestmark = pytest.mark.sqlite_only

ROOT = Path(__file__).parents[1]
EXAMPLE = (ROOT / ".env.example").read_text()
VARIABLES = [name for field in Settings.model_fields for name in variables_of(field)]
KEY = {"ANTHROPIC_API_KEY": "sesame"}
GATEWAY = {"llm_base_url": "https://gateway.example/sesame/v1", "llm_model": "m"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("MENO_ACCES_CODE", "MENO_ACCESS_CODE"),
        ("MENO_ACCESSCODE", "MENO_ACCESS_CODE"),
        ("MENO_PORT", "PORT"),
        ("MENO_OPENAI_API_KEY", "OPENAI_API_KEY"),
        ("MENO_MODEL", "MENO_LLM_MODEL"),
        ("MENO_DATA_DIRECTORY", "MENO_DATA_DIR"),
        ("MENO_SERVICE_DAILY_TURN", "MENO_SERVICE_DAILY_TURNS"),
    ],
)
def test_an_unknown_variable_names_the_nearest_setting_and_not_its_value(typed, meant):
    assert unknown_variables({typed: "8000"}) == [
        f"{typed} is not a setting, and is ignored. Did you mean {meant}?"
    ]


@given(st.sampled_from([name for name in VARIABLES if name.startswith("MENO_")]), st.integers(0, 40))
def test_any_setting_with_a_doubled_letter_is_found(name, place):
    place = len("MENO_") + place % len(name.removeprefix("MENO_"))
    (sentence,) = unknown_variables({name[: place + 1] + name[place:]: "x"})
    assert sentence.endswith(f"Did you mean {name}?")


def test_a_name_like_no_setting_gets_no_guess():
    assert unknown_variables({"MENO_ZZZ": ""})[0].endswith("docs/settings.md lists them all.")


def test_settings_and_the_variables_of_platforms_raise_no_alarm():
    of_compose = re.findall(r"\$\{(\w+)", (ROOT / "compose.yaml").read_text())
    of_kubernetes = {
        "MENO_SERVICE_HOST": "10.0.0.7",
        "MENO_SERVICE_PORT": "80",
        "MENO_SERVICE_PORT_HTTP": "80",
        "MENO_PORT": "tcp://10.0.0.7:80",
        "MENO_PORT_80_TCP": "tcp://10.0.0.7:80",
        "MENO_PORT_80_TCP_ADDR": "10.0.0.7",
        "MENO_REDIS_SERVICE_HOST": "10.0.0.8",
        "MENO_REDIS_PORT": "tcp://10.0.0.8:6379",
        "MENO_REDIS_PORT_6379_TCP_PROTO": "tcp",
    }
    others = dict.fromkeys([*VARIABLES, *of_compose, "RAILWAY_SERVICE_MENO_URL", "MENOS"], "x")
    assert unknown_variables(others | of_kubernetes) == []


def test_the_doctor_finds_a_misspelt_name_in_a_windows_env_file(command, llm):
    Path(".env").write_bytes(b"\xef\xbb\xbfmeno_acces_code=sesame\r\nmeno_guests=off\r\n")
    result = command("doctor", MENO_LLM_BASE_URL=llm.base_url, MENO_LLM_MODEL="scripted")
    assert result.exit_code == 0 and "sesame" not in result.output
    assert re.fullmatch(
        r"warning settings +MENO_ACCES_CODE .* mean MENO_ACCESS_CODE\?", result.stdout.splitlines()[0]
    )


def test_the_variables_of_a_command_are_known(command):
    result = command("serve", MENO_URL="http://127.0.0.1:5000", MENO_TOKEN="sesame", PORT="none")
    assert "PORT" in result.output and "not a setting" not in result.output


def test_the_editors_client_reads_no_settings(command):
    Path(".env").write_text("PORT=none")
    assert command("mcp", "--help").exit_code == 0


def test_a_refusal_names_the_misspelling_that_caused_it(command):
    result = command("serve", MENO_LLM_BASE_URL="http://localhost:11434/v1", MENO_LLM_MODLE="m")
    assert result.exit_code == 1 and "MENO_LLM_MODLE is not a setting" in result.output


@pytest.mark.parametrize(
    ("settings", "warned"),
    [
        (KEY | {"host": "0.0.0.0"}, True),
        (KEY | {"trust_proxy": True}, True),
        (KEY | {"RAILWAY_PROJECT_ID": "p"}, True),
        (KEY | {"host": "::", "guests": False}, True),
        (GATEWAY | {"host": "0.0.0.0", "llm_api_key": "sesame"}, True),
        (KEY, False),
        (KEY | {"host": "0.0.0.0", "access_code": "sesame"}, False),
        (KEY | GATEWAY | {"host": "0.0.0.0"}, False),
        ({"host": "0.0.0.0"}, False),
    ],
)
def test_only_an_open_server_that_spends_a_key_is_warned_of(settings, warned):
    assert bool(open_door_warning(Settings(**settings))) == warned


def test_the_warning_says_when_nothing_caps_the_bill():
    assert "20,000 model calls a day" in open_door_warning(Settings(host="0.0.0.0", **KEY))
    for lifted in ({"rate_limits": False}, {"service_daily_turns": 0}):
        assert "no daily limit" in open_door_warning(Settings(host="0.0.0.0", **KEY, **lifted))


def test_the_overview_holds_no_secret(caplog):
    secrets = dict.fromkeys(("llm_api_key", "access_code", "admin_token"), "sesame")
    with caplog.at_level(logging.INFO, "meno"):
        log_overview(Settings(database_url="postgresql://meno:sesame@db/meno", **secrets, **GATEWAY), "m")
    assert "gateway.example" in caplog.text and "PostgreSQL" in caplog.text and "sesame" not in caplog.text


def test_a_start_on_the_filled_in_example_is_closed_and_says_where_everything_is(start_server):
    Path(".env").write_text(EXAMPLE.replace("MENO_ACCESS_CODE=", "MENO_ACCESS_CODE=sesame"))
    server = start_server(MENO_RATE_LIMITS=None, MENO_BACKUP_HOUR="3")
    assert requests.post(f"{server.url}/api/session", timeout=30).status_code in (401, 403)
    assert requests.post(f"{server.url}/api/session", json={"access_code": "sesame"}, timeout=30).ok
    for said in (
        server.url,
        "Model: scripted",
        f"Data: {server.data_dir}",
        "access code",
        "1,000 model calls",
    ):
        assert said in server.log
    assert "Did you mean MENO_BACKUP_HOURS?" in server.log and "sesame" not in server.log


@pytest.mark.parametrize(
    "text", [EXAMPLE, re.sub(r"(?m)^#(?=\w)", "", EXAMPLE)], ids=["copied", "uncommented"]
)
def test_the_example_means_the_same_as_a_file_and_as_dockers_variables(text, monkeypatch):
    Path(".env").write_text(text)
    from_file = load_settings()
    assert (from_file.service_daily_turns, from_file.access_code, from_file.admin_token) == (1000, None, None)
    assert unknown_variables(given_variables()) == []
    Path(".env").unlink()
    # `docker run --env-file` takes all that follows the sign, with any quotes or comment.
    for name, value in re.findall(r"(?m)^([^#\n=]+)=(.*)$", text):
        assert name in VARIABLES
        monkeypatch.setenv(name, value)
    assert load_settings().model_dump() == from_file.model_dump()


def test_the_railway_steps_give_a_closed_server_with_a_quota(monkeypatch):
    steps = (ROOT / "docs/deploy.md").read_text().partition("## Docker")[0]
    for name, number in re.findall(r"(?m)^\| `(\w+)` \| (?:`(\d+)`)?", steps):
        monkeypatch.setenv(name, number or "sesame")
    settings = Settings(RAILWAY_PROJECT_ID="p")
    assert settings.has_hosted_model and not settings.loopback_only
    assert (open_door_warning(settings), settings.service_daily_turns) == (None, 1000)
    assert unknown_variables(given_variables()) == []


def test_the_unit_sets_real_settings_and_outwaits_a_stop():
    text = (ROOT / "deploy/meno.service").read_text()
    unit = configparser.ConfigParser(strict=False)
    unit.read_string(text)
    assert set(re.findall(r"MENO_\w+", text)) <= set(VARIABLES)
    assert unit.getint("Service", "TimeoutStopSec") > Settings().drain_seconds + 10
