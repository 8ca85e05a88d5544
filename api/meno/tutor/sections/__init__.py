"""What a prompt holds. A feature adds its section to the list.

What changes least comes first, because a local model reads again everything after the first token that
differs, and a hosted one charges less for a start that it has seen.
"""

from meno.tutor.sections.brief import BRIEF, LATE_BRIEF, MORE, SHORT_BRIEF
from meno.tutor.sections.conversation import MESSAGE
from meno.tutor.sections.course import ANSWERS, ASKING_AGAIN, COURSE, OPEN_ASSIGNMENTS, PASSAGES
from meno.tutor.sections.exercise import ATTEMPT, EXERCISE
from meno.tutor.sections.history import CORRECTED_TASK, HISTORY
from meno.tutor.sections.memories import MEMORIES
from meno.tutor.sections.pictures import PICTURES
from meno.tutor.sections.runs import RUN, SECOND_TRY
from meno.tutor.sections.teaching import GUIDANCE, INSTRUCTIONS

SECTIONS = (
    INSTRUCTIONS,
    COURSE,
    OPEN_ASSIGNMENTS,
    EXERCISE,
    ANSWERS,
    BRIEF,
    HISTORY,
    CORRECTED_TASK,
    SHORT_BRIEF,
    LATE_BRIEF,
    MORE,
    PASSAGES,
    MEMORIES,
    PICTURES,
    MESSAGE,
    ATTEMPT,
    RUN,
    SECOND_TRY,
    GUIDANCE,
    ASKING_AGAIN,
)
