import pytest

from tests.support import bytes_under, ran, said, session


@pytest.fixture
def page(repo):
    (repo / "knowledge").mkdir()
    file = repo / "knowledge" / "cache.md"
    file.write_text("---\ntags: [ops]\n---\n# Cache\n\n## Eviction\n\nThe quokka goes first.\n")
    return file


def test_remember_then_recall_gives_the_fields_that_scripts_read(cli, page):
    saved = cli.json(
        "remember", "The cache lives in [bold]Redis", "--tag", "ops", "--type", "Config"
    )
    assert (saved["ref"], saved["op"][:2]) == ("m1", "op")
    first, second = cli.json("recall", "cache")
    assert (first["kind"], first["path"], first["title"]) == ("page", "knowledge/cache.md", "Cache")
    assert {"ref", "kind", "title", "text", "score", "reasons"} <= second.keys()
    assert "[bold]Redis" in cli.text("recall", "where", "is", "the", "cache", terminal=True)
    assert [hit["ref"] for hit in cli.json("recall", "cache", "--in", "memories,events")] == ["m1"]
    assert {hit["kind"] for hit in cli.json("recall", "--tag", "ops")} == {"memory", "page"}
    assert cli.json("recall", "cache", "--since", "2999-01-01") == cli.json("recall", "") == []
    assert "words alone" in cli("recall", "cache").err
    assert cli.json("show", "m1")["text"] == "The cache lives in [bold]Redis"


def test_a_page_is_found_at_its_section_as_it_is_now_and_can_be_forgotten(cli, page, home):
    [hit] = cli.json("recall", "quokka")
    assert (hit["section"], hit["text"]) == ("Eviction", "The quokka goes first.")
    page.write_text("# Cache\n\nThe wombat goes first.\n")
    assert cli.json("recall", "quokka") == []
    assert cli.json("forget", "--matching", "quokka", "--yes")
    assert b"quokka" not in bytes_under(home)
    assert [hit["kind"] for hit in cli.json("recall", "wombat")] == ["page"]


def test_with_the_model_a_page_is_found_by_its_meaning(cli, page, model):
    page.with_name("pay.md").write_text("# Charging\n\nCustomers pay their invoices each month.\n")
    assert [hit["title"] for hit in cli.json("recall", "billing schedule")] == ["Charging"]


def test_a_query_or_a_memory_can_be_piped(cli):
    cli.text("remember", "-", stdin="\ufeffKeyError: 'sku' means a stale cache\r\n")
    assert cli.json("recall", "-", stdin="KeyError: 'sku'")[0]["ref"] == "m1"


def test_memories_are_tended_and_each_step_undone(cli):
    for text in ("Staging is reset nightly", "Staging gets reset nightly"):
        cli.text("remember", text)
    assert "memories merge m1 m2" in cli.text("memories", "duplicates")
    assert "Nothing was changed" in cli.text("memories", "merge", "m1", "m2", "--dry-run")
    before = cli.json("memories", "list", "--all")
    steps = [
        ("link", "m1", "m2", "--causal"),
        ("merge", "m1", "m2", "--as", "Staging resets nightly"),
        ("edit", "m1", "--tag", "ops", "--importance", "1"),
        ("supersede", "m1", "Staging resets weekly"),
        ("archive", "m3"),
        ("unarchive", "m1"),
    ]
    for step in steps:
        assert "To undo" in cli.text("memories", *step)
    assert [m["text"] for m in cli.json("memories", "list")] == ["Staging resets nightly"]
    assert "is its cause" in cli.text("show", "m1")
    for _ in steps:
        cli.text("undo")
    assert cli.json("memories", "list", "--all") == before


def test_a_receipt_takes_its_use(cli):
    cli.text("remember", "The cache lives in Redis")
    cli.text("recall", "cache")
    cli.text("receipts", "use", "q1", "supports", "m1")
    assert cli.json("show", "q1")["uses"] == {"m1": "supports"}
    assert "supports" in cli.text("receipts", "list")
    assert "one of supports" in cli("receipts", "use", "q1", "liked").err


def test_the_self_model_is_printed_with_its_advisories(cli):
    cli.record(*session("a", said("Seed it"), *[ran("make seed", "error: no database", 2)] * 3))
    assert "went in circles" in cli.text("self-model")
    rates = {skill["capability"]: skill["rate"] for skill in cli.json("self-model")["skills"]}
    assert (rates["loop recovery"], rates["recall"]) == (0, None)
