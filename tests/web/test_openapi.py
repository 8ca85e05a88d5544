import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode, checks
from schemathesis.specs.openapi import checks as openapi_checks

from tests.support.learner import Learner

CHECKS = [
    checks.not_a_server_error,
    openapi_checks.content_type_conformance,
    openapi_checks.response_schema_conformance,
    openapi_checks.status_code_conformance,
]


def test_every_route_is_described(app):
    document = app.test_client().get("/api/openapi.json").json
    schemathesis.openapi.from_dict(document).validate()
    assert all(operation["summary"] for path in document["paths"].values() for operation in path.values())
    assert document["components"]["schemas"]["ChatBody"]["properties"]["message"]["maxLength"] == 50_000


def test_generated_requests_valid_or_not_get_documented_answers(app):
    def exercise(operation, mode):
        learner = Learner(app)

        @given(operation.as_strategy(generation_mode=mode))
        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        def send(case):
            case.call_and_validate(headers={"Authorization": f"Bearer {learner.token}"}, checks=CHECKS)

        send()

    operations = [
        found.ok() for found in schemathesis.openapi.from_wsgi("/api/openapi.json", app).get_all_operations()
    ]
    assert len(operations) > 20
    for operation in operations:
        exercise(operation, GenerationMode.POSITIVE)
        if operation.body:
            exercise(operation, GenerationMode.NEGATIVE)
