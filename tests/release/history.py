"""What a few learners did, told through the API alone, so that any release can store it."""

from datetime import UTC, datetime, timedelta

ADA = {"name": "Ada Ångström", "password": "correct horse battery"}
BO = {"name": "bo", "password": "another long password"}
TRACEBACK = """My loop crashes:
```python
for i in range(len(scores) + 1):
    print(scores[i])
```
IndexError: list index out of range"""


def _days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def _earlier(ada):
    said = [
        ("recursion", "What is recursion?", "A function that calls itself, down to a base case."),
        ("base-case", "Why does a recursive function need a base case?", "Or it calls itself for ever."),
        ("first-error", TRACEBACK, "The last index is len(scores) - 1."),
        ("fixed", "Thanks, it works now! I removed the + 1.", "Well done."),
        ("dictionary", "How do I loop over a dictionary? 字典 😀", "Use `.items()`.\n\tIt's 100% 'safe' \\N"),
        ("doomed", "What is a zebraquux socket?", "One end of a connection."),
    ]
    records = [
        {"id": name, "question": question, "answer": answer, "created_at": _days_ago(4 - place / 1000)}
        for place, (name, question, answer) in enumerate(said)
    ]
    records[2] |= {"conversation_id": "errors"}
    records[3] |= {"conversation_id": "errors", "problem_id": "first-error"}
    ada.remember(*records)


def live_through(new_learner, llm):
    """`new_learner(token=None)` gives a client. Returns what each learner needs to come back."""
    guest, leaver = new_learner(), new_learner()
    account = new_learner().post("/api/account", 201, **ADA)
    ada, bo = (
        new_learner(account["token"]),
        new_learner(new_learner().post("/api/account", 201, **BO)["token"]),
    )
    _earlier(ada)
    llm.script("A tuple is a fixed sequence.", "Use a list when it has to change.")
    first = ada.chat("Remember that I use Windows. What is a tuple?", request_id="first")
    ada.chat("And when is a list better than a tuple?", conversation_id=first["conversation_id"])
    ada.patch(f"/api/conversations/{first['conversation_id']}", title="Tuples and lists")
    llm.script("Which index is the last one?", "Print `i` before that line. What do you see?")
    strict = ada.chat(TRACEBACK, agent_type="strict")
    ada.chat("I still don't get it", conversation_id=strict["conversation_id"])
    ada.patch("/api/memories/recursion", pinned=True, tags=["exam", "week 3"], importance=9)
    ada.request("PUT", f"/api/memories/{first['id']}/feedback", json={"helpful": True})
    ada.request("PUT", "/api/me/retention", json={"days": 36_500})
    ada.post("/api/notes", 201, text="I like short answers")
    doomed_note = ada.post("/api/notes", 201, text="My project is called zebraquux")
    ada.post("/api/cards/base-case/review", rating="again", answer="No idea")
    ada.post("/api/cards/recursion/review", rating="good", answer="It calls itself")
    ada.patch("/api/cards/recursion", front="Recursion, in one line?", back="It calls itself.")
    ada.delete("/api/cards/dictionary")
    llm.script("What does the inner function remember?", "A promise stands for a later value.")
    bo.chat("What is a closure?", agent_type="strict", language="JS", difficulty="advanced")
    guest.chat("What is a promise?", language="javascript")
    leaver.chat("What is a zebraquux generator?")
    # The highest key is a deleted row's, and must never be given out again.
    ada.delete(f"/api/memories/{ada.chat('What is a set?')['id']}")
    return {
        "session": ada.token,
        "api_token": ada.post("/api/account/tokens", 201, label="my script")["token"],
        "recovery_code": account["recovery_code"],
        "guest": guest.token,
        "leaver": leaver.token,
        "doomed_note": doomed_note["id"],
    }


def erase_some(new_learner, keys):
    """Afterwards, nothing says "zebraquux"."""
    ada = new_learner(keys["session"])
    ada.delete("/api/memories/doomed")
    ada.delete(f"/api/notes/{keys['doomed_note']}")
    new_learner(keys["leaver"]).delete("/api/me")
