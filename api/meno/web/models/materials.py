"""What the routes for a course's materials accept and answer."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StrictBool

from meno.core import fields
from meno.courses.materials import names
from meno.courses.materials.reading import MOST_CHARACTERS
from meno.documents.records import Kind
from meno.web.models.requests import MAX_RESULTS, RequestModel

Name = Annotated[
    str, fields.length(4 * names.MOST_NAME_CHARS, 1), fields.Cleaned, AfterValidator(names.checked)
]
# A form sends an empty field for no date.
ReleaseAt = Annotated[fields.Moment | None, BeforeValidator(lambda value: None if value == "" else value)]
_Number = Annotated[int, Field(ge=1, le=1_000_000)]


class FileFields(RequestModel):
    """Beside a multipart `file`."""

    name: Name
    release_at: ReleaseAt = Field(None, description="Left out, a replacement keeps the date that it had.")


class NewMaterial(FileFields):
    """Or multipart/form-data with a `file`, whose own name is the default."""

    text: Annotated[str, fields.length(MOST_CHARACTERS, 1), fields.Cleaned, fields.NotBlank]


class MaterialChanges(BaseModel):
    name: Name | None = None
    release_at: ReleaseAt = Field(None, description="Null releases it now.")


class MaterialPlace(RequestModel):
    passage: _Number = 1
    page: _Number | None = Field(None, description="Of a page, a slide or a cell, in place of `passage`.")


class MaterialQuery(RequestModel):
    query: fields.MessageText
    limit: int = Field(5, ge=1, le=MAX_RESULTS, strict=True)
    unreleased: StrictBool = Field(
        False, description="For instructors: search what is not yet released, too."
    )


class MaterialSummary(BaseModel):
    id: str
    name: str
    kind: Kind
    size: int
    passages: int
    release_at: datetime | None
    released: bool
    updated_at: datetime
    warnings: list[str] = Field(description="What was left out. Empty for learners.")
    link: str
    file_link: str | None = Field(description="Null if only instructors get the file.")


class MaterialList(BaseModel):
    materials: list[MaterialSummary]
    used_bytes: int
    most_bytes: int
    most_upload_bytes: int


class AddedMaterial(MaterialSummary):
    replaced: bool


class FailedFile(BaseModel):
    name: str
    reason: str


class MaterialsAdded(BaseModel):
    id: str | None = Field(description="Of the material, if exactly one was added.")
    name: str | None
    materials: list[AddedMaterial]
    failed: list[FailedFile]
    skipped: list[str] = Field(description="A zip's pictures, data and empty files.")


class ShownPassage(BaseModel):
    number: int
    place: str
    page: int | None
    text: str
    html: str


class MaterialExcerpt(MaterialSummary):
    shown: list[ShownPassage]


class PassageFound(BaseModel):
    material: str = Field(description="Its name.")
    place: str
    text: str
    link: str
    relevant: bool = Field(description="Whether it is near enough for the tutor to cite.")


class PassagesFound(BaseModel):
    results: list[PassageFound]
