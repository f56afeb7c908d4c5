import pytest

from tests.support import ran, said, session


@pytest.fixture
def candidate(cli):
    """The ref of a standing instruction that waits for review."""
    steps = said("Always run the linter before you push."), ran("ls", "README.md")
    cli.record(*session("first", *steps))
    return cli.json("beliefs", "list", "--kind", "preference")[0]["ref"]
