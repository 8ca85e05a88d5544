"""Signing in through a real OpenID provider."""

import html
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.ops.doctor import _school
from meno.school.handshake import SignInError
from meno.school.identities import name_in
from meno.school.oidc import require_domain
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.openid_provider import openid_provider, sign_in_at

pytestmark = pytest.mark.sqlite_only

ADA = {"sub": "1", "name": "Ada", "email": "ada@School.edu", "email_verified": True}


@pytest.fixture(scope="module")
def provider():
    with openid_provider() as connected:
        yield connected


@pytest.fixture
def open_app(open_service, provider):
    def open_it(**changes):
        app = create_app(open_service(**provider | changes))
        app.config["SERVER_NAME"] = "127.0.0.1"
        return app

    return open_it


def away(client, person, **query):
    return sign_in_at(client.get("/oidc/login", query_string=query).location, person)


def signed_in(app, person):
    client = app.test_client()
    assert client.get(away(client, person)).location == "/"
    return client.get("/api/me").json


def test_an_account_is_found_by_its_subject_and_never_by_its_address(open_app):
    app = open_app(oidc_name="Fen <College>")
    assert "Sign in with Fen &lt;College&gt;" in app.test_client().get("/account").text
    first = signed_in(app, ADA)
    assert first["name"] == "Ada"
    assert signed_in(app, ADA | {"email": "new@other.edu", "name": "A. King"}) == first
    assert signed_in(app, ADA | {"sub": "2"})["name"] == "Ada-2"

    client = app.test_client()
    for asked, reached in [
        ("/join/ABC?x=1", "/join/ABC?x=1"),
        *(
            (odd, "/")
            for odd in ("//other.example", "/\\other.example", "/\t/other.example", "https://other.example")
        ),
    ]:
        assert client.get(away(client, ADA, next=asked)).location == reached


def test_a_sign_in_that_fails_a_check_signs_nobody_in(open_app):
    app = open_app(oidc_domain="school.edu", access_code="door")
    client, past = app.test_client(), int(time.time()) - 600
    for person, reason in [
        (ADA | {"spoil": {"another_key": True}}, "bad_signature"),
        (ADA | {"spoil": {"iat": past - 60, "exp": past}}, "expired"),
        (ADA | {"spoil": {"aud": "another", "azp": "meno"}}, "aud"),
        (ADA | {"spoil": {"iss": "https://other.example"}}, "iss"),
        (ADA | {"spoil": {"nonce": "another"}}, "nonce"),
        (ADA | {"email": "ada@other.edu"}, "an address at school.edu"),
        (ADA | {"email_verified": False}, "is verified"),
        (None, "access_denied"),
    ]:
        page = client.get(away(client, person))
        assert (page.status_code, reason in page.text.partition('"lede"')[2]) == (403, True), reason
    assert client.get("/api/me").status_code == 401

    back = away(client, ADA)
    state = re.search(r"state=(\w+)", back)[1]
    cookie = client.get_cookie(f"meno_sign_in_{state[:12]}", "127.0.0.1", "/oidc")
    assert "did not begin in this browser" in app.test_client().get(back).text
    assert client.get(back.replace(state, state[:-1])).status_code == 403
    assert client.get(back).status_code == 303
    replaying = app.test_client()
    replaying.set_cookie(cookie.key, cookie.value, domain="127.0.0.1")
    assert "invalid_grant" in replaying.get(back).text


def test_without_a_domain_a_newcomer_needs_the_access_code_once(open_app):
    app = open_app(access_code="door", guests=False)
    client = app.test_client()
    assert 'name="next" value="/join/ABC"' in client.get(away(client, ADA, next="/join/ABC")).text
    assert client.get("/api/me").status_code == 401
    assert "code is wrong" in client.post("/oidc/login", data={"access_code": "window"}).text
    onward = client.post("/oidc/login", data={"access_code": "door ", "next": "/join/ABC"}).text
    address = html.unescape(re.search('id="onward".*?href="(.*?)"', onward)[1])
    assert client.get(sign_in_at(address, ADA)).location == "/join/ABC"
    assert signed_in(app, ADA) == client.get("/api/me").json


def test_doctor_asks_the_provider(provider):
    issuer = provider["oidc_issuer"]
    for address, verdict in [(f"{issuer}/", "ok"), (f"{issuer}/realm", "problem")]:
        assert _school(Settings(_env_file=None, **provider | {"oidc_issuer": address}))[0] == verdict


@pytest.mark.parametrize(
    "email",
    [
        "a@sub.kent.edu",
        "a@notkent.edu",
        "a@kent.edu.example",
        "kent.edu",
        "a@kent.edu@x.org",
        "a@\u212aent.edu",
        None,
    ],
)
def test_a_domain_must_match_exactly(email):
    with pytest.raises(SignInError, match="only for people"):
        require_domain({"email": email, "email_verified": True}, ["kent.edu"])


@settings(max_examples=30)
@given(
    st.dictionaries(st.sampled_from(["name", "given_name", "family_name", "email"]), st.text() | st.none())
)
def test_any_name_can_be_typed_at_the_sign_in_page(claims):
    name = name_in(claims)
    assert name.isprintable()
    assert name == " ".join(name.split())[:52]
