"""An assignment for tests, and the runs that a browser would report for it."""

REFERENCE = "def fare(age):\n    secret_limit = 12\n    return 1 if age < secret_limit else 3"
WRONG = "def fare(age):\n    secret_slip = 12\n    return 1 if age <= secret_slip else 3"
FARE = {
    "title": "Lab 2, Q1: The bus fare",
    "story": "On the town bus, children under 12 pay 1, and everyone else pays 3. Write `fare(age)`.",
    "starter": "def fare(age):\n    pass",
    "reference": REFERENCE,
    "explanation": "The secret_reason is that 12 itself is left out.",
    "tests": [{"call": "fare(5)", "gives": "1"}, {"call": "fare(12)", "gives": "3"}],
    "wrong": [
        {
            "misconception": "Under includes the limit",
            "hint": "What does someone who is exactly 12 pay?",
            "answer": WRONG,
            "test": 2,
            "got": "1",
        }
    ],
}
MISS = {
    "answer": "def fare(age):\n    return 3 if age > 12 else 1",
    "run": {"outcome": "failed", "passed": 1, "total": 2, "call": "fare(12)", "expected": "3", "actual": "1"},
}
PASS = {
    "answer": "def fare(age):\n    return 3 if age > 11 else 1",
    "run": {"outcome": "passed", "passed": 2, "total": 2},
}


class SetAssignment:
    """`path` is where instructors have it, and `exercise` where learners do."""

    def __init__(self, course, **changes):
        made = course.instructor.post(f"{course.path}/assignments", 201, **{"publish": True} | FARE | changes)
        self.id, self.exercise_id = made["id"], made["exercise_id"]
        self.path, self.exercise = (
            f"{course.path}/assignments/{self.id}",
            f"/api/exercises/{self.exercise_id}",
        )

    def check(self, learner, work, status=200):
        return learner.post(f"{self.exercise}/check", status, **work)
