"""What is asked and answered about other assistants' chats."""

import base64

from pydantic import BaseModel, Field

from meno.transfer.chats import MAX_CONVERSATIONS, Found
from meno.web.models.requests import ImportArguments
from meno.web.models.responses import Imported


class ImportChoices(ImportArguments):
    take: str | None = Field(
        None,
        pattern=r"^([0-9A-Za-z_-]{4})*([0-9A-Za-z_-]{2,3})?$",
        max_length=MAX_CONVERSATIONS // 6 + 4,
        description="Which of the preview's conversations to import: one bit for each, the first byte's "
        "highest first, in URL-safe base64 with no padding. By default, all.",
    )

    def places(self) -> set[int] | None:
        if self.take is None:
            return None
        bits = base64.urlsafe_b64decode(self.take + "==")
        return {place for place in range(8 * len(bits)) if bits[place // 8] & (128 >> place % 8)}


class LeftOut(BaseModel):
    private: int = Field(0, description="Conversations that were marked not to be remembered.")
    empty: int = Field(0, description="Conversations with no answered question.")
    unreadable: int = Field(0, description="Records that are no conversation.")
    too_large: int = Field(0, description="Conversations of which only the beginning was read.")
    unanswered: int = Field(0, description="Last questions with no answer.")
    shortened: int = Field(0, description="Messages that lost their middle.")
    files: list[str] = Field([], description="Why files in a zip were passed over; the first ten.")


class ChatsImported(Imported):
    left_out: LeftOut


class Preview(BaseModel):
    conversations: list[Found] | None = Field(description="Null for a file that holds no assistant's chats.")
    language_labels: dict[str, str]
    left_out: LeftOut
