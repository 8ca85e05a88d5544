"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import date

Cell = str | int | date | None

# Where a spreadsheet would see a formula or a number begin, whichever separator it expects.
_NOT_TEXT = re.compile(r"^(?=[\W\d_])|(?<=[;,\t\r\n])(?=[\s\"]*[-=+@])")


def csv_row(cells: Iterable[Cell]) -> str:
    row = io.StringIO()
    csv.writer(row).writerow(_NOT_TEXT.sub("'", cell) if isinstance(cell, str) else cell for cell in cells)
    return row.getvalue()
