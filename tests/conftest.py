import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import make_repo, wait_for_worker
from waypost import Home, ModelError, Waypost
from waypost.search import embeddings
from waypost.store.engine import Store

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "waypost",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("waypost")
# By default, the collector walks all that a long run has imported many times a second.
gc.set_threshold(50_000, 20, 100)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets a scratch HOME; this is the scratch WAYPOST_HOME beside it."""
    user = tmp_path / "user"
    user.mkdir()
    for name in list(os.environ):
        if name.startswith(("WAYPOST_", "XDG_", "CLAUDE", "CODEX_", "GEMINI_", "OPENCODE", "GIT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("USERPROFILE", str(user))
    monkeypatch.setenv("WAYPOST_HOME", str(tmp_path / "waypost"))
    monkeypatch.setenv("WAYPOST_EMBEDDINGS", "off")
    yield tmp_path / "waypost"
    wait_for_worker(tmp_path / "waypost")


@pytest.fixture(scope="session")
def real_data():
    """Real transcripts, which are other people's and so live outside the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real transcripts in ../shared/data")
    return SHARED / "data"


@pytest.fixture
def model(home, monkeypatch, pytestconfig):
    """Turns the real embedding model on. It is downloaded once, into pytest's cache."""
    monkeypatch.delenv("WAYPOST_EMBEDDINGS")
    monkeypatch.setenv("WAYPOST_MODELS", str(pytestconfig.cache.mkdir("models")))
    place = Home.locate(home)
    try:
        embeddings.download(place)
    except ModelError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    return embeddings.load(place)


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "shop")


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Migrated once, since doing so for each test would take a tenth of the run."""
    place = Home.locate(tmp_path_factory.mktemp("empty"))
    Store(place).close()
    return place.store


@pytest.fixture
def wp(repo, home, empty_store):
    home.mkdir(mode=0o700, exist_ok=True)
    if not (home / empty_store.name).exists():
        shutil.copy(empty_store, home)
    with Waypost.open(project=repo) as opened:
        yield opened
