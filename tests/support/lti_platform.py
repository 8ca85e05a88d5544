"""A learning platform on loopback, whose messages `lti1p3platform` makes."""

import html
import json
import threading
import uuid
from functools import cache
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import MessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from werkzeug import Request, Response
from werkzeug.serving import make_server

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2/"
INSTRUCTOR, LEARNER = f"{VOCABULARY}membership#Instructor", f"{VOCABULARY}membership#Learner"
ISSUER = "https://platform.example"


@cache
def key_pair(name):
    """The private key, loaded, and the public key. Loading one for each token would take most of a test's time."""
    key = JWK.generate(kty="RSA", size=2048)
    private = load_pem_private_key(key.export_to_pem(True, None), None, unsafe_skip_rsa_key_validation=True)
    return private, key.export_to_pem().decode()


class _Registration(Registration):
    def get_kid(self):
        return self.get_jwks()[0]["kid"]


class _Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self, **_):
        return self._registration


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(MessageLaunchAbstract):
    def render_launch_form(self, launch_data, **_):
        return launch_data


def _posting(address, fields, target="_self"):
    inputs = "".join(
        f'<input type="hidden" name="{name}" value="{html.escape(value)}">' for name, value in fields.items()
    )
    form = f'<form method="post" action="{html.escape(address)}" target="{target}">{inputs}</form>'
    return f"{form}<script>document.forms[0].submit()</script>"


class Platform:
    """A context manager. Its site is `localhost`, which to a browser is another than Meno's 127.0.0.1."""

    def __enter__(self):
        self._server = make_server("127.0.0.1", 0, Request.application(self._answer), threaded=True)
        self.url = f"http://localhost:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.reset()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.key, self.is_down, self._hints = "first", False, {}

    def setting(self, client_id="meno"):
        addresses = {"auth_login_url": f"{self.url}/auth?tenant=1", "key_set_url": f"{self.url}/keys"}
        return {"issuer": ISSUER, "client_id": client_id, "deployment_ids": ["1"], **addresses}

    def _configuration(self, tool="", client_id="meno"):
        private, public = key_pair(self.key)
        registration = _Registration().set_iss(ISSUER).set_client_id(client_id).set_deployment_id("1")
        registration.set_oidc_login_url(f"{tool}/lti/login").set_launch_url(f"{tool}/lti/launch")
        registration.set_platform_private_key(private).set_platform_public_key(public)
        return _Configuration(registration=registration)

    def login_url(self, tool, sub, roles, name=None, context="c1", client_id="meno"):
        configuration, hint = self._configuration(tool, client_id), json.dumps({"launch": uuid.uuid4().hex})
        self._hints[hint] = configuration, roles, name, context
        login = _Login(None, configuration)
        login.set_lti_message_hint(hint)
        return login.initiate_login(sub)

    def course_page(self, login_url):
        """The address of a page that posts the login into a frame, as Canvas and Moodle do by default."""
        self._login = urlsplit(login_url)
        return f"{self.url}/course"

    def authorise(self, query):
        """The fields of the launch. As in Moodle, a hint works once."""
        configuration, roles, name, context = self._hints.pop(query["lti_message_hint"])
        launch = _Launch(SimpleNamespace(get_data=query), configuration)
        launch.set_user_data(query["login_hint"], roles, name)
        launch.set_resource_link_claim("link")
        if context:
            launch.set_launch_context_claim(context, context_title="Programming <1>")
        return launch.lti_launch()

    def altered(self, id_token, changes, key=None):
        """Signed again under the same key id, with other claims. A claim of None is left out."""
        claims = jwt.decode(id_token, options={"verify_signature": False}) | changes
        kept = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(kept, key_pair(key or self.key)[0], "RS256", jwt.get_unverified_header(id_token))

    def _answer(self, request):
        if self.is_down:
            return Response("<h1>Down for maintenance</h1>", 503)
        if request.path == "/keys":
            return Response(json.dumps(self._configuration().get_jwks()))
        if request.path == "/auth":
            fields = self.authorise(request.args.to_dict())
            return Response(_posting(fields.pop("launch_url"), fields), mimetype="text/html")
        if request.path == "/course":
            form = _posting(
                self._login._replace(query="").geturl(), dict(parse_qsl(self._login.query)), "tool"
            )
            return Response(
                f'<iframe name="tool" width="800" height="500"></iframe>{form}', mimetype="text/html"
            )
        return Response(status=404)
