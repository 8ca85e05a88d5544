"""Migrations that prove the harness. Each follows the last real one, in a copy of their folder."""

import shutil
import textwrap

from meno.ledger import schema

REAL = schema._MIGRATIONS
REBUILD = """
for table, last in (("learners", "name"), ("exchanges", "question")):
    with op.batch_alter_table(table, recreate="always") as batch:
        batch.add_column(sa.Column("proof", sa.Integer()), insert_before=last)
op.create_table("proofs", sa.Column("id", sa.Text(), primary_key=True))
"""


def use(folder):
    schema._MIGRATIONS = folder
    schema.known_formats.cache_clear()


def add(body, scratch, heading=""):
    """Returns the folder, which is in use from now on."""
    use(REAL)
    head = schema.known_formats()[0]
    folder = shutil.copytree(REAL, scratch / "migrations", ignore=shutil.ignore_patterns("__pycache__"))
    revision = f"{int(head) + 1:04}"
    (folder / f"versions/{revision}_proof.py").write_text(
        f"import os\nimport sqlalchemy as sa\nfrom alembic import op\n{heading}\n"
        f"revision, down_revision = {revision!r}, {head!r}\ndef upgrade():\n{textwrap.indent(body, '    ')}\n"
    )
    use(folder)
    return folder
