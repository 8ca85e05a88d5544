"""Holds every successful response of an app to what its route says that it returns."""

from functools import cache

from flask import request
from pydantic import TypeAdapter, ValidationError

adapter_for = cache(TypeAdapter)


def watch_answers(app):
    """The list fills with each departure, such as a field that the model lacks."""
    departures = []

    @app.after_request
    def check(response):
        answer = getattr(app.view_functions.get(request.endpoint), "answer", None)
        # A range of a file is a part of its usual answer.
        if answer and response.status_code < 300 and not request.range and request.method != "OPTIONS":
            if response.status_code != answer.status:
                departures.append((request.endpoint, response.status_code))
            elif response.is_json:
                try:
                    adapter_for(answer.model).validate_json(response.get_data(), strict=True, extra="forbid")
                except ValidationError as error:
                    departures.append((request.endpoint, str(error)))
        return response

    return departures
