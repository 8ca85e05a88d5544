"""Launches from a platform: who gets in, as what, and which launches are refused."""

import html
import re
import time
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import pytest
from jwcrypto.jwk import JWK
from sqlalchemy import func, select

from meno.ledger.tables import learners
from meno.ledger.tables.school import identities
from meno.school.launches import role_in_course
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.lti_platform import CLAIM, INSTRUCTOR, LEARNER, VOCABULARY, Platform

CROSS_SITE = {"Sec-Fetch-Site": "cross-site"}
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
sqlite_only = pytest.mark.sqlite_only


@pytest.fixture(scope="module")
def running_platform():
    with Platform() as platform:
        yield platform


@pytest.fixture
def platform(running_platform):
    running_platform.reset()
    return running_platform


@pytest.fixture
def service(open_service, platform):
    return open_service(lti_platforms=[platform.setting(), platform.setting("second")])


class Browser:
    def __init__(self, app, platform):
        self.client, self.platform = app.test_client(), platform

    def begin(self, sub="ada", roles=(LEARNER,), **more):
        """Up to the fields that the platform posts back."""
        page = self.client.get(self.platform.login_url("", sub, list(roles), **more))
        sent = self.client.get(html.unescape(re.search('id="onward".*?href="(.*?)"', page.text)[1]))
        return self.platform.authorise(dict(parse_qsl(urlsplit(sent.location).query)))

    def finish(self, fields):
        self.page = self.client.post("/lti/enter", data=fields)
        return self.page

    def launch(self, *person, **more):
        self.finish(self.begin(*person, **more))
        return self

    @property
    def me(self):
        return self.client.get("/api/me").json

    @property
    def course(self):
        return f"/api{self.page.location}"

    def roster(self):
        return {
            (one["name"], one["role"]) for one in self.client.get(f"{self.course}/members").json["members"]
        }


@pytest.fixture
def browser(app, platform):
    return lambda: Browser(app, platform)


@pytest.fixture
def teacher(browser):
    return browser().launch("grace", [INSTRUCTOR], name="Grace Hopper")


@pytest.fixture
def shared(postgres, ledger_template, chroma_server):
    url = postgres.copy_of(ledger_template)
    return {"database_url": url, "index_url": chroma_server.url, "index_namespace": "test_launches"}


def count(service, table):
    with service.ledger.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_a_launch_makes_or_finds_the_account_the_course_and_the_role(browser, teacher, service):
    ada, again = browser().launch(name="Ada"), browser().launch(name="Ada King")
    assert (ada.me, ada.course) == (again.me, teacher.course)
    assert teacher.client.get(teacher.course).json["title"] == "Programming <1>"
    assert teacher.roster() == {("Grace Hopper", "instructor"), ("Ada", "learner")}
    assert browser().launch("grace", [INSTRUCTOR], context="c2").course != teacher.course
    assert teacher.client.post("/api/courses", json={"title": "Unlinked"}).status_code == 403

    elsewhere = browser().launch("ada", [INSTRUCTOR], name="Ada", client_id="second")
    assert (elsewhere.me["name"], elsewhere.course == teacher.course) == ("Ada-2", False)

    erased = ada.me["learner_id"]
    assert ada.client.delete("/api/me").status_code == 204
    assert count(service, identities) == 2
    assert browser().launch().me["learner_id"] != erased


def test_launches_at_the_same_moment_make_one_course_and_one_account_each(browser):
    windows = [browser() for _ in range(4)]
    begun = [one.begin(sub, [INSTRUCTOR], name="Kim") for one, sub in zip(windows, "aabc", strict=True)]
    with ThreadPoolExecutor(4) as pool:
        assert len({page.location for page in pool.map(Browser.finish, windows, begun)}) == 1
    assert {one.me["name"] for one in windows} == {"Kim", "Kim-2", "Kim-3"}
    assert windows[0].me == windows[1].me


def test_a_launch_ends_on_any_server_and_works_once(browser, service, open_service, platform):
    first = browser()
    fields = first.begin(context=None)
    cookie = first.client.get_cookie(f"meno_sign_in_{fields['state'][:12]}", path="/lti")
    for status in (303, 403):
        service.close()
        service = open_service(lti_platforms=[platform.setting()])
        later = Browser(create_app(service), platform)
        later.client.set_cookie(cookie.key, cookie.value)
        assert later.finish(fields).status_code == status
    assert "used already" in later.page.text
    assert later.me["status"] == 401


def test_a_launch_that_reaches_two_replicas_at_once_lets_one_browser_in(open_service, shared, platform):
    apps = [create_app(open_service(lti_platforms=[platform.setting()], **shared)) for _ in range(2)]
    began = Browser(apps[0], platform)
    fields = began.begin("grace", [INSTRUCTOR])
    cookie = began.client.get_cookie(f"meno_sign_in_{fields['state'][:12]}", path="/lti")
    copies = [Browser(app, platform) for app in apps * 2]
    for one in copies:
        one.client.set_cookie(cookie.key, cookie.value)
    with ThreadPoolExecutor(4) as pool:
        pages = pool.map(Browser.finish, copies, [fields] * 4)
    assert sorted(page.status_code for page in pages) == [303, 403, 403, 403]


@sqlite_only
def test_a_launch_that_fails_a_check_signs_nobody_in(browser, platform, service):
    def header(text):
        return lambda token: urlsafe_b64encode(text).decode().rstrip("=") + token[token.index(".") :]

    def claims(changes, key=None):
        return lambda token: platform.altered(token, changes, key)

    deep_linking = {
        f"{CLAIM}message_type": "LtiDeepLinkingRequest",
        "https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings": {
            "deep_link_return_url": platform.url,
            "accept_types": ["ltiResourceLink"],
            "accept_presentation_document_targets": ["window"],
        },
    }
    for spoil, reason in [
        (claims({}, "another"), "Signature verification failed"),
        (claims({"exp": int(time.time()) - 5}), "expired"),
        (claims({"exp": None}), "exp: field required"),
        (claims({"iat": int(time.time()) + 3600}), "clock"),
        (claims({"aud": "second"}), "Client id not registered"),
        (claims({"azp": "second"}), "another tool"),
        (claims({"iss": "https://other.example"}), "not found"),
        (claims({"nonce": "another"}), "nonce"),
        (claims({"sub": None}), "Must have a user"),
        (claims({f"{CLAIM}deployment_id": "7:ab"}), '"7:ab" is not recognised'),
        (claims({f"{CLAIM}roles": INSTRUCTOR}), "valid list"),
        (claims({f"{CLAIM}resource_link": "link"}), "malformed"),
        (claims({f"{CLAIM}message_type": "LtiStartProctoring"}), "message type"),
        (claims(deep_linking), "only be opened as a link"),
        (header(b'{"alg": "none", "kid": "1"}'), "Unable to find public key"),
        (header(b"[]"), "malformed"),
        (lambda _: "", "empty"),
    ]:
        one = browser()
        fields = one.begin()
        page = one.finish(fields | {"id_token": spoil(fields["id_token"])})
        assert (page.status_code, reason in html.unescape(page.text)) == (403, True), (reason, page.text)
    assert count(service, learners) == 0


@sqlite_only
def test_a_launch_belongs_to_the_browser_that_began_it(browser):
    ada, other = browser(), browser()
    fields, second, others = ada.begin(context=None), ada.begin(context=None), other.begin("eve")
    assert "did not begin in this browser" in other.finish(fields).text
    assert "nonce" in other.finish(fields | {"state": others["state"]}).text
    assert ada.finish(fields | {"state": fields["state"][:-1]}).status_code == 403
    assert ada.client.post("/lti/enter", data=fields, headers=CROSS_SITE).status_code == 403

    echoed = ada.client.post("/lti/launch", data=fields, headers=CROSS_SITE)
    assert (fields["id_token"] in echoed.text, "Set-Cookie" in echoed.headers) == (True, False)
    assert "frame-ancestors 'none'" in echoed.headers["Content-Security-Policy"]
    assert [ada.finish(one).status_code for one in (fields, second, fields)] == [303, 303, 403]


@sqlite_only
def test_a_platform_may_change_its_key_run_a_little_ahead_or_be_down(browser, platform, teacher):
    ada = browser()
    withdrawn = ada.begin()
    platform.key = "another"
    assert ada.finish(withdrawn).status_code == 403
    fields = ada.begin()
    ahead = platform.altered(fields["id_token"], {"iat": int(time.time()) + 60, "aud": ["meno"]})
    assert ada.finish(fields | {"id_token": ahead}).location == teacher.page.location

    assert "login_required" in ada.finish({"state": ada.begin()["state"], "error": "login_required"}).text
    unknown = ada.client.get(platform.login_url("", "ada", [], client_id="<third>"))
    assert (unknown.status_code, "&lt;third&gt;" in unknown.text) == (403, True)
    platform.is_down = True
    assert ada.launch().page.status_code == 502


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        ([f"{VOCABULARY}institution/person#Instructor", LEARNER], "learner"),
        ([f"{VOCABULARY}institution/person#Administrator", f"{VOCABULARY}system/person#SysAdmin"], None),
        ([f"{VOCABULARY}membership/Instructor#TeachingAssistant"], "instructor"),
        ([f"{VOCABULARY}membership/Learner#Instructor"], "learner"),
        ([f"{VOCABULARY}membership#Mentor", "https://other.example/membership#Instructor"], None),
        ([LEARNER, INSTRUCTOR], "instructor"),
        ([INSTRUCTOR, TEST_USER], "test_student"),
    ],
)
def test_only_roles_in_the_course_count(roles, role):
    assert role_in_course(roles) == role


@sqlite_only
def test_the_roster_follows_the_platform_but_keeps_a_removal(browser):
    early = browser().launch(name="Ada")
    assert ("has not opened Meno" in early.page.text, early.me["name"]) == (True, "Ada")
    teacher = browser().launch("grace", [INSTRUCTOR], name="Grace")
    ada = early.launch("ada", [INSTRUCTOR])
    browser().launch("view", [LEARNER, TEST_USER])
    nameless = browser().launch("nameless").me["name"]
    assert re.fullmatch(r"Learner \w{6}", nameless)
    learning = {("Test Student", "learner"), (nameless, "learner")}
    assert teacher.roster() == {("Grace", "instructor"), ("Ada", "instructor"), *learning}

    browser().launch("nameless", name="Noor")
    assert ("Noor", "learner") in teacher.roster()

    assert "neither a student nor" in browser().launch("nameless", []).page.text
    members = f"{teacher.course}/members"
    removed = next(one["id"] for one in teacher.client.get(members).json["members"] if one["name"] == "Ada")
    assert teacher.client.delete(f"{members}/{removed}").status_code == 204
    assert "has removed you" in ada.launch("ada", [INSTRUCTOR]).page.text
    assert ada.client.get(teacher.course).status_code == 404

    assert teacher.launch("grace", [LEARNER]).client.get(members).status_code == 404
    assert ada.launch("ada", [INSTRUCTOR]).roster() == {
        ("Ada", "instructor"),
        ("Grace", "learner"),
        ("Test Student", "learner"),
    }
    ada.client.patch(ada.course, json={"archived": True})
    assert "archived" in browser().launch("late").page.text
    assert teacher.launch("grace").course == ada.course
    assert ada.client.delete(ada.course).status_code == 204
    assert ada.launch("ada", [INSTRUCTOR]).course != teacher.course


@sqlite_only
def test_a_title_keeps_its_joiners_and_loses_its_controls(browser, platform):
    teacher = browser()
    fields, context = teacher.begin("grace", [INSTRUCTOR]), {"id": 7, "title": "\u202eبرنامه\u200cنویسی\n1"}
    teacher.finish(fields | {"id_token": platform.altered(fields["id_token"], {f"{CLAIM}context": context})})
    assert teacher.client.get(teacher.course).json["title"] == "برنامه\u200cنویسی 1"


@sqlite_only
def test_student_view_has_a_learners_rights_and_is_in_no_figure(browser, teacher):
    figures = teacher.client.get(f"{teacher.course}/insights").json
    for sub in ("first", "reset", "reset again"):
        view = browser().launch(sub, [LEARNER, TEST_USER])
        course = view.client.get(view.course).json
        asked = view.client.post("/api/chat", json={"message": "What is a list?", "course_id": course["id"]})
        assert (course["role"], course["learners"], asked.json["course_id"]) == ("learner", 0, course["id"])
    assert view.client.get(f"{view.course}/insights").status_code == 404
    assert teacher.client.get(f"{teacher.course}/insights").json == figures


def test_a_course_with_no_instructor_goes_when_its_last_one_is_erased(browser, teacher):
    ada, course = browser().launch(), teacher.course
    teacher.launch("grace", [LEARNER])
    successor = browser().launch("barbara", [INSTRUCTOR])
    assert teacher.client.delete("/api/me").status_code == 204
    successor.launch("barbara", [])
    assert ada.client.get(course).json["instructors"] == []
    assert successor.client.delete("/api/me").status_code == 204
    assert ada.client.get(course).status_code == 404


@sqlite_only
def test_whoever_was_in_the_browser_is_neither_merged_nor_linked(app, browser):
    shared = browser()
    guest = Learner(app, shared.client.post("/api/session").json["token"])
    guest.post("/api/notes", 201, text="I use vim")
    assert shared.launch(name="Ada").me["has_history"] is False
    assert len(shared.client.get("/api/account/guests").json["guests"]) == 1
    shared.client.post("/api/account/sign-out")
    assert shared.me == guest.get("/api/me")

    owner = shared.client.post("/api/account", json={"name": "Bo", "password": "a long password"}).json
    assert shared.launch("bo", name="bo").me["name"] == "bo-2"
    assert Learner(app, owner["token"]).get("/api/me")["has_history"] is True


@sqlite_only
def test_an_account_from_a_school_has_no_password(open_service, platform, command):
    app = create_app(open_service(lti_platforms=platform.setting(), guests=False, access_code="door"))
    ada = Browser(app, platform).launch(name=" Ada\u202e\n\0Lovelace " + "x" * 100)
    name, post = ada.me["name"], ada.client.post
    assert name == "Ada Lovelace " + "x" * 39
    assert ada.client.get("/api/account").json == {"name": name, "has_password": False}
    for path, body in [
        ("sign-in", {"name": name, "password": ""}),
        ("recover", {"name": name, "recovery_code": "", "password": "a new password"}),
        ("password", {"current_password": "", "password": "a new password"}),
        ("recovery-code", {"current_password": ""}),
    ]:
        assert post(f"/api/account/{path}", json=body).status_code == 403
    token = Learner(app, post("/api/account/tokens", json={"label": "editor"}).json["token"])
    assert token.get("/api/me")["name"] == name
    assert command("instructor", name).exit_code == 0
    assert post("/api/courses", json={"title": "Mine"}).status_code == 201

    password = command("reset-password", name).output.split()[1]
    token.get("/api/me", 401)
    signed_in = post("/api/account/sign-in", json={"name": name, "password": password}).json
    assert ada.launch().me["learner_id"] == signed_in["learner_id"]
    assert ada.client.get("/api/account").json["has_password"] is True


def test_registering_needs_no_platform_to_be_set(open_service):
    client = create_app(open_service()).test_client()
    described = client.get("/lti/canvas.json").json
    assert described["oidc_initiation_url"] == "http://localhost/lti/login"
    (key,) = client.get(described["public_jwk_url"]).json["keys"]
    assert (key["alg"], key["use"], JWK(**key).has_private) == ("RS256", "sig", False)
    assert client.get("/lti/jwks").json == {"keys": [key]}
    assert "not connected" in client.post(described["target_link_uri"]).json["detail"]
