"""What every item of an imported file has in common."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator

from meno.core.fields import Cleaned, length

MAX_RECORDS = 200_000
Sentence = Annotated[str, length(500), Cleaned]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    # Whether an empty text is a value, as where it clears what was there.
    keeps_blanks: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, data: Any) -> Any:
        """Field names in any letter case; an optional field that is null or blank counts as absent."""
        if not isinstance(data, dict):
            return data
        named = {name.replace("_", ""): name for name in cls.model_fields}
        tidy = {}
        for given, value in data.items():
            name = named.get("".join(filter(str.isalnum, given.lower())))
            blank = value is None or (isinstance(value, str) and not value.strip() and not cls.keeps_blanks)
            if name and (cls.model_fields[name].is_required() or not blank):
                tidy[name] = value
        return tidy
