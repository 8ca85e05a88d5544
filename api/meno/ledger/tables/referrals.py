"""The tables of what instructors see: conversations that were sent to them, and what turns showed."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, ForeignKeyConstraint, Index, Table

from meno.ledger.tables.columns import Moment, Serial, metadata, text

referrals = Table(
    "referrals",
    metadata,
    Column("id", text(32), primary_key=True),
    Column("learner_id", text(32), nullable=False),
    Column("conversation_id", text(128), nullable=False),
    Column("course_id", text(32), nullable=False),
    Column("sent_at", Moment, nullable=False),
    Column("answered_at", Moment),
    # The learner has not seen the answer yet.
    Column("unread", Boolean, nullable=False),
    # What was sent, as pairs of an exchange's key and a mark of its words. Null once it is withdrawn.
    Column("turns", JSON(none_as_null=True)),
    Column("note", text(), nullable=False),
    Column("answer", text()),
    ForeignKeyConstraint(
        ["learner_id", "conversation_id"],
        ["course_conversations.learner_id", "course_conversations.conversation_id"],
        ondelete="CASCADE",
    ),
    Index("referrals_by_conversation", "learner_id", "conversation_id"),
    Index("referrals_by_course", "course_id", "sent_at"),
)

# What a course's turn showed, if anything. It goes with its exchange, and with its course.
course_turns = Table(
    "course_turns",
    metadata,
    Column("key", Serial, ForeignKey("course_replies.key", ondelete="CASCADE"), primary_key=True),
    # An id from courses/insights/misconceptions.toml, or the instructor's name for a common mistake.
    Column("misconception", text(80)),
    # The assignment that it was about.
    Column("item", text(136)),
    # Which of the assignment's tests its code failed first, by label.
    Column("test", text()),
)
