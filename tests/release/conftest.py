import pytest

from meno.settings import Settings
from tests.release import proofs, stored


@pytest.fixture(params=stored.RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def add_migration(tmp_path):
    yield lambda body, heading="": proofs.add(body, tmp_path, heading)
    proofs.use(proofs.REAL)


class Installation:
    """Where a test's ledger is. It begins with none."""

    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        self.place = {"data_dir": folder / "chroma_memory"} | ({"database_url": url} if url else {})
        self.env = {f"MENO_{name.upper()}": str(value) for name, value in self.place.items()}
        self.settings = Settings(_env_file=None, **self.place)

    def left_by(self, release, archive="directory.tar.gz"):
        """Returns its rows."""
        stored.load_sql(release, self.url) if self.url else stored.untar(release / archive, self.folder)
        return self.rows()

    def rows(self):
        return (
            stored.rows_in_postgres(self.url)
            if self.url
            else stored.rows_in_directory(self.settings.data_dir)
        )

    def backups(self):
        return sorted(self.settings.backups.glob("set-aside/before-upgrade-*/backup.tar.gz"))


@pytest.fixture
def on_sqlite(tmp_path):
    return Installation(tmp_path, None)


@pytest.fixture
def on_postgres(tmp_path, postgres):
    yield Installation(tmp_path / "postgres", url := postgres.new_database())
    postgres.drop(url)


@pytest.fixture(params=["on_sqlite", "on_postgres"])
def installation(request):
    return request.getfixturevalue(request.param)
