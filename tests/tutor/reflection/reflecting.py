"""Solves problems, and takes the reflecting worker's steps in the test's own thread."""

import json

ON = {"reflection": None, "llm_background_model": "cheap"}
QUESTION = "xs = [1, 2]\nfor i in range(1, 3):\n    print(xs[i])\nIndexError: list index out of range"
SUMMARY = {
    "title": "Counting from one",
    "task": "Print every item of a list.",
    "cause": "The loop began at 1.",
    "fix": "Start at zero.",
}


def says(**changes):
    return json.dumps(SUMMARY | changes, ensure_ascii=False)


def solve(learner, question=QUESTION, thanks="thanks, it works now", **choices):
    first = learner.chat(question, **choices)
    learner.chat(thanks, conversation_id=first["conversation_id"])
    return f"/api/problems/{first['id']}"


def calls(llm):
    return [request for request in llm.requests if request["model"] == "cheap"]


def reflect(service, llm, *replies):
    llm.script(*replies)
    while service.reflector.step():
        pass


def notes_of(learner):
    return [note["text"] for note in learner.get("/api/notes")["notes"]]


def stats(service):
    return service.statistics.full()["reflection"]
