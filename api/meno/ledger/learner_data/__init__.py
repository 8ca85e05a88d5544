"""What each feature keeps for a learner. Export, import, merging and erasure all go by these lists."""

from typing import Any

from meno.ledger import tables
from meno.ledger.learner_data.attempts import ATTEMPTS
from meno.ledger.learner_data.cards import CARDS
from meno.ledger.learner_data.conversations import CONVERSATIONS
from meno.ledger.learner_data.courses import ASSIGNMENT_ATTEMPTS, COURSES
from meno.ledger.learner_data.declaration import LearnerData, OwnData
from meno.ledger.learner_data.disputes import DISPUTES
from meno.ledger.learner_data.notes import FORMER_NOTES, NOTES
from meno.ledger.learner_data.pictures import PICTURES
from meno.ledger.learner_data.problems import PROBLEMS
from meno.ledger.learner_data.referrals import REFERRALS
from meno.ledger.tables import assignments, materials, referrals, school
from meno.ledger.tables import courses as course_tables

DECLARED: tuple[LearnerData[Any], ...] = (
    NOTES,
    FORMER_NOTES,
    CARDS,
    CONVERSATIONS,
    PROBLEMS,
    ATTEMPTS,
    DISPUTES,
    PICTURES,
)

# What a course has of a learner. No import brings it, and it counts toward no quota. The others hang on `COURSES`.
NEVER_IMPORTED: tuple[OwnData, ...] = (COURSES, ASSIGNMENT_ATTEMPTS, REFERRALS)
EVERY_KIND = (*DECLARED, *NEVER_IMPORTED)

_OF_A_COURSE = "A course's own, and deleted with it."
# Every other table, and why it needs no declaration.
EXEMPT = {
    tables.learners: "The row that all of a learner's data hangs on. A name and password stay on their server.",
    tables.exchanges: "Export, import, merging and erasure are built around it.",
    tables.encodings: "Derived from an exchange, and deleted with it.",
    tables.credentials: "Secrets: never exported or merged, and deleted with their learner.",
    tables.usage: "Today's count against the quota, which is the operator's.",
    tables.quota_use: "Counts against the operator's quotas. They hold no text, and go with their learner.",
    tables.outbox: "Work for an index. It holds no text, and must outlive what it deletes.",
    tables.unfiled: "Work that is waiting. It holds no text, and goes with its exchange.",
    tables.unreflected: "Work that is waiting. It holds no text, and goes with its exchange.",
    tables.adoptions: "What an operator's import brought. It outlives the exchanges, but not their learner.",
    course_tables.instructors: "The operator's grant to an account. It goes with its learner.",
    course_tables.courses: "A course's own. It goes with its last instructor.",
    course_tables.course_replies: "The course's text that a reply drew on. It goes with its exchange, or its course.",
    referrals.course_turns: "Marks an exchange as counted in the class view, and goes with that exchange.",
    materials.materials: _OF_A_COURSE,
    materials.material_versions: _OF_A_COURSE,
    materials.material_passages: _OF_A_COURSE,
    materials.material_chunks: _OF_A_COURSE,
    assignments.assignments: _OF_A_COURSE,
    assignments.answer_keys: _OF_A_COURSE,
    school.identities: "How an account signs in at its school: never exported or merged, and deleted with it.",
    school.lti_courses: _OF_A_COURSE,
    school.used_nonces: "Hashes of the sign-ins that were used. They name nobody.",
    tables.facts: "About the whole store.",
    tables.partitions: "About the indexes.",
    tables.indexes: "About the indexes.",
    tables.holdings: "About the indexes.",
}
