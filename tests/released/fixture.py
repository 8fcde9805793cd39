"""What the recording of the release and the tests of it have in common."""

import hashlib
from pathlib import Path

RECORDED = Path(__file__).parent / "recorded"
SECRET_KEY = "not a secret: this key opens only the recorded test data"
PASSWORD = "a long test password"


def answer_of(response):
    """A JSON answer as it is, and a file as its checksum."""
    assert response.status_code == 200, (response.request["PATH_INFO"], response.status_code)
    if response.streaming or response["Content-Type"] != "application/json":
        return {"sha256": hashlib.sha256(response.getvalue()).hexdigest()}
    return response.json()


def row_counts(admin):
    """Of every table, in all organizations."""
    tables = admin.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
    return {
        name: admin.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in tables
    }
