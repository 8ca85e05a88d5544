"""One browser, and so one jar of cookies, used by several people in turn."""

import pytest

from meno.accounts.waiting import MAX_LISTED
from meno.core.vocabulary import MAX_NOTES
from meno.ledger.queries import credentials
from meno.web.app import create_app
from tests.support.learner import Learner, document

ADA = {"name": "Ada", "password": "correct horse"}
BO = {"name": "Bo", "password": "another horse"}


class Browser(Learner):
    def __init__(self, app):
        super().__init__(app, token="")
        self.client = app.test_client()

    def request(self, method, path, headers=None, **options):
        return self.client.open(path, method=method, headers=headers, **options)

    def as_guest(self, question):
        guest = self.post("/api/session")
        self.post("/api/notes", 201, text=question)
        return guest

    def sign_in(self, login):
        return self.post("/api/account/sign-in", **login)

    def sign_out(self):
        self.post("/api/account/sign-out", 204)


def notes(learner):
    return sorted(note["text"] for note in learner.get("/api/notes")["notes"])


def waiting(learner):
    return [guest["id"] for guest in learner.get("/api/account/guests")["guests"]]


@pytest.fixture
def home(app):
    """Ada, signed in on another device. Bo has an account too."""
    Browser(app).post("/api/account", 201, **BO)
    device = Browser(app)
    device.id = device.post("/api/account", 201, **ADA)["learner_id"]
    return device


@pytest.fixture
def school(app):
    return Browser(app)


def test_every_api_route_refuses_a_request_meant_for_another_learner(app, home, school):
    school.sign_in(BO)
    school.post("/api/notes", 201, text="I am Bo")
    adapter = app.url_map.bind("localhost")
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"} if rule.rule.startswith("/api/") else ():
            path = adapter.build(rule.endpoint, dict.fromkeys(rule.arguments, "x"), method)
            for named in (home.id, "none"):
                response = school.request(method, path, {"Meno-Learner": named}, json={})
                assert document(response, 409)["code"] == "learner_changed", path
    assert school.get(f"/api/export?for_learner={home.id}", 409)["code"] == "learner_changed"
    assert notes(school) == ["I am Bo"]


def test_a_page_whose_learner_has_gone_makes_no_guest_and_the_name_grants_nothing(home, school):
    named = {"Meno-Learner": home.id}
    assert school.request("POST", "/api/session", named).status_code == 409
    assert school.request("GET", "/api/notes", named).status_code == 409
    assert school.request("POST", "/api/session", {"Meno-Learner": "none"}).status_code == 200
    assert home.get(f"/api/export?for_learner={home.id}")["exchanges"] == []


def test_a_pages_repeated_check_cannot_put_an_old_cookie_back(home):
    assert "Set-Cookie" in home.request("GET", "/api/me").headers
    check = home.request("GET", "/api/me", {"Meno-Learner": home.id})
    assert (check.status_code, "Set-Cookie" in check.headers) == (200, False)


@pytest.mark.parametrize("device", ["school", "home"])
def test_erasing_an_account_erases_the_guest_who_waits_for_it(app, home, school, device):
    guest = school.as_guest("I am the first guest")
    school.sign_in(ADA)
    {"school": school, "home": home}[device].delete("/api/me")
    Learner(app, guest["token"]).get("/api/me", 401)
    school.sign_in(BO), school.sign_out()
    school.get("/api/me", 401)


ENDINGS = {
    "signed out everywhere": lambda home, school: home.post("/api/account/sign-out", 204, everywhere=True),
    "password changed": lambda home, school: home.post(
        "/api/account/password", current_password=ADA["password"], password=ADA["password"]
    ),
    "cookie lost": lambda home, school: school.client.delete_cookie("meno_session"),
    "left signed in": lambda home, school: None,
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("entrance", ["sign-in", "sign-up"])
def test_a_waiting_guest_never_passes_to_the_next_person(home, school, ending, entrance):
    guest = school.as_guest("I am the first guest")["learner_id"]
    school.sign_in(ADA)
    ENDINGS[ending](home, school)
    if entrance == "sign-in":
        school.sign_in(BO)
    else:
        school.post("/api/account", 201, name="Cy", password="a third horse")
    assert waiting(school) == []
    school.post(f"/api/account/guests/{guest}/merge", 404), school.delete(f"/api/account/guests/{guest}", 404)
    school.sign_out()
    school.get("/api/me", 401)
    school.sign_in(ADA)
    assert waiting(school) == [guest]


def test_guests_left_one_after_another_can_each_be_merged_or_erased(app, home, school):
    guests = []
    for number in range(3):
        school.client.delete_cookie("meno_session")
        guests.append(school.as_guest(f"I am guest {number}"))
        school.sign_in(ADA)
    first, second, third = (guest["learner_id"] for guest in guests)
    assert waiting(home) == waiting(school) == [third, second, first]
    school.post(f"/api/account/guests/{first}/merge")
    school.delete(f"/api/account/guests/{second}")
    assert (notes(school), waiting(school)) == (["I am guest 0"], [third])
    Learner(app, guests[1]["token"]).get("/api/me", 401)
    school.sign_out()
    assert notes(school) == ["I am guest 2"]
    assert waiting(home) == []
    home.delete("/api/me")
    assert notes(school) == ["I am guest 2"]


def test_the_list_describes_history_and_is_limited_and_closed_to_api_tokens(app, home, school, service):
    for number in range(MAX_LISTED + 1):
        service.waiting_guests.leave(school.as_guest(f"I am guest {number}")["token"], home.id)
    school.chat("What is a tuple?")
    service.waiting_guests.leave(school.post("/api/session")["token"], home.id)
    listed = home.get("/api/account/guests")["guests"]
    assert len(listed) == MAX_LISTED
    assert [listed[0][name] for name in ("exchanges", "notes", "latest_title")] == [1, 1, "What is a tuple?"]
    Learner(app, home.post("/api/account/tokens", 201, label="t")["token"]).get("/api/account/guests", 403)


def test_a_guest_can_sign_up_empty_and_the_history_waits(school):
    guest = school.as_guest("I am the first guest")["learner_id"]
    school.post("/api/account", 201, **ADA, keep_history=False)
    assert (notes(school), waiting(school)) == ([], [guest])
    school.sign_out()
    assert notes(school) == ["I am the first guest"]


def test_signing_up_empty_needs_the_access_code_again(open_service):
    school = Browser(create_app(open_service(access_code="class-7b")))
    school.post("/api/session", access_code="class-7b")
    assert school.post("/api/account", 403, **ADA, keep_history=False)["code"] == "access_code"
    school.post("/api/account", 201, **ADA, keep_history=False, access_code="class-7b")


def test_a_cookie_from_the_first_release_comes_back_only_to_the_session_beside_it(app, home, school):
    guest = Browser(app).as_guest("I am the first guest")["token"]
    school.client.set_cookie("meno_guest", guest)
    school.sign_in(BO), school.sign_out()
    school.get("/api/me", 401)
    home.client.set_cookie("meno_guest", guest)
    home.sign_out()
    assert notes(home) == ["I am the first guest"]


def test_the_operators_erasure_takes_the_waiting_guest_too(app, home, school, command):
    guest = school.as_guest("I am the first guest")
    school.sign_in(ADA)
    assert command("erase", "Ada", "--yes").exit_code == 0
    Learner(app, guest["token"]).get("/api/me", 401)


def test_a_sign_in_whose_merge_is_refused_changes_nothing(home, school, service):
    def sessions():
        with service.ledger.read() as connection:
            return credentials.of_learner(connection, home.id)

    home.post("/api/import", exchanges=[], notes=[{"text": f"Fact {n}"} for n in range(MAX_NOTES)])
    school.as_guest("I am the first guest")
    before = sessions()
    assert str(MAX_NOTES) in school.post("/api/account/sign-in", 409, **ADA, merge=True)["detail"]
    assert (notes(school), len(notes(home)), sessions()) == (["I am the first guest"], MAX_NOTES, before)
