import os

import pytest

from waypost import use_store


@pytest.fixture(autouse=True)
def saved_server(home, monkeypatch):
    """The clients get a bare environment, so the home must name the server, as a team's does."""
    if url := os.environ.get("WAYPOST_DB"):
        monkeypatch.delenv("WAYPOST_DB")
        use_store(url)
