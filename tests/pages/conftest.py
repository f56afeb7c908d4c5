import pytest

from tests.pages.vault import Vault


@pytest.fixture
def vault(repo):
    """The project's `knowledge/`, as an editor sees it. It exists from the first save on."""
    return Vault(repo / "knowledge")
