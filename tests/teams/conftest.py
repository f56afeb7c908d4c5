import pytest

from waypost import Home, Waypost


@pytest.fixture
def engine():
    """These tests choose their stores themselves, so one run of them is enough."""
    return "sqlite"


@pytest.fixture
def url(server, migrated):
    server.empty(migrated)
    return server.url(migrated)


@pytest.fixture
def teammate(url, tmp_path):
    """Opens the team's store as someone on another machine would: with a home of their own."""
    opened = []

    def open_as(name, project):
        home = Home(tmp_path / name, tmp_path / name, url)
        opened.append(Waypost.open(project, home=home, actor=name))
        return opened[-1]

    yield open_as
    for wp in opened:
        wp.close()
