"""`npm run lint`, on a small project of its own."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.needs import missing, program

ROOT = Path(__file__).parents[1]
OLDER = "var unused;\n/** @param {string} text */\nexport const shout = (text) => text.nowhere();\n"
IMPORT = 'import { shout } from "./dom.js";\n'


@pytest.mark.parametrize(
    ("new", "complaint"),
    [
        (f'{IMPORT}shout("a");', None),
        (f"{IMPORT}shout(1);", "new.js(2,7): error TS2345"),
        ("export var loose = 1;", "noVar"),
    ],
)
def test_a_new_file_is_checked_and_an_older_one_only_lends_its_types(tmp_path, new, complaint):
    if not (ROOT / "node_modules/typescript").exists():
        missing("TypeScript is not installed: run npm ci")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "biome.json", tmp_path)
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    (folder := tmp_path / "static/js").mkdir(parents=True)
    (folder / "dom.js").write_text(OLDER)
    (folder / "new.js").write_text(new)

    command = [program("node"), tmp_path / "scripts/lint-javascript.mjs"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == (1 if complaint else 0), done.stderr
    assert complaint is None or complaint in done.stderr
    assert "dom.js" not in done.stderr
