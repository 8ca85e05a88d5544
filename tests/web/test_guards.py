import pytest
import requests

from meno.web.app import create_app
from tests.support.learner import Learner, document


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "message"),
        ({"message": ""}, "message"),
        ({"message": " \n\0"}, "message"),
        ({"message": 7}, "message"),
        ({"message": "x" * 50_001}, "message"),
        ({"message": "hi", "agent_type": "kind"}, "agent_type"),
        ({"message": "hi", "language": ["c"]}, "language"),
        ({"message": "hi", "language": "x" * 41}, "language"),
        ({"message": "hi", "difficulty": 3}, "difficulty"),
        ({"message": "hi", "conversation_id": {}}, "conversation_id"),
        ({"message": "hi", "request_id": "\ud800"}, "request_id"),
        (["hi"], "body"),
    ],
)
def test_a_bad_chat_body_names_its_field(ada, body, field):
    response = ada.request("POST", "/api/chat", json=body)
    assert response.mimetype == "application/problem+json"
    assert document(response, 400)["field"] == field


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not JSON"),
        (b'{"message": ', "not JSON"),
        (b'{"message": "\xff\xfe"}', "UTF-8"),
        (b'{"message": NaN}', "NaN"),
        (b"9" * 5000, "digits"),
        (b'{"message": "hi", "x": ' + b"[" * 20 + b"]" * 20 + b"}", "nested"),
        (b"[" * 100_000, "nested"),
    ],
    ids=range(7),
)
def test_malformed_json_names_the_cause(ada, data, cause):
    response = ada.request("POST", "/api/chat", data=data, content_type="application/json")
    assert cause in document(response, 400)["detail"]


def test_the_longest_message_is_accepted_however_it_is_escaped(ada):
    assert ada.chat("😀" * 50_000)["reply"]


def test_an_oversized_body_is_refused_also_when_chunked(live_server):
    ada, headers = Learner(live_server.url), {"Content-Type": "application/json"}
    body = b'{"message": "hi"}' + b" " * (4 << 20)
    for data in (body, iter([body])):
        assert "4 MiB" in document(ada.request("POST", "/api/chat", headers, data=data), 413)["detail"]


def test_a_missing_or_unknown_credential_is_a_401(app):
    document(app.test_client().post("/api/chat", json={"message": "hi"}), 401)
    Learner(app, token="unknown").chat("hi", 401)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "https://meno.example", "Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_cross_site_posts_are_refused(app, headers, status):
    browser = app.test_client()
    browser.post("/api/session")
    assert browser.post("/api/chat", json={"message": "hi"}, headers=headers).status_code == status


@pytest.mark.sqlite_only
def test_the_cookie_is_hidden_from_scripts_and_the_token_is_not_stored(app, service):
    response = app.test_client().post("/api/session")
    assert "HttpOnly" in response.headers["Set-Cookie"]
    files = [path for path in service.settings.data_dir.iterdir() if path.is_file()]
    assert not any(response.json["token"].encode() in path.read_bytes() for path in files)


def test_a_learner_over_the_limit_is_told_when_to_retry_and_others_go_on(open_service):
    app = create_app(open_service(rate_limits=True, chat_rate="2/hour", address_chat_rate="4/hour"))
    ada, bo, cy = Learner(app), Learner(app), Learner(app)
    ada.chat("one"), ada.chat("two")
    for _ in range(5):
        refused = ada.request("POST", "/api/chat", json={"message": "three"})
        assert refused.status_code == 429
        assert 1 <= int(refused.headers["Retry-After"]) <= 3601
    bo.chat("one"), bo.chat("two")
    cy.chat("the address is now at its limit", 429)


@pytest.mark.sqlite_only
def test_a_class_of_forty_behind_one_address_works(open_service):
    app = create_app(open_service(rate_limits=True))
    pupils = [Learner(app) for _ in range(40)]
    assert all(pupil.chat(f"Exercise {n}?")["reply"] for n in range(3) for pupil in pupils)


def test_the_health_check_is_never_limited(open_service):
    client = create_app(open_service(rate_limits=True, address_rate="1/hour")).test_client()
    assert [client.get("/stats").status_code for _ in range(2)] == [200, 429]
    assert [client.get("/healthz").status_code for _ in range(3)] == [200] * 3


def test_a_browser_gets_a_page_for_an_unknown_address(live_server):
    response = requests.get(f"{live_server.url}/<script>", headers={"Accept": "text/html"}, timeout=30)
    assert (response.status_code, response.headers["Content-Type"]) == (404, "text/html; charset=utf-8")
    assert "script-src 'self'" in response.headers["Content-Security-Policy"]
