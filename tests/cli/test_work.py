from tests.support import edited, ran, said, session

FAILURE = ran("pytest", "E   KeyError: 'vat'", 1)


def test_goals_give_the_fields_that_scripts_read(cli):
    assert cli.json("goal", "set", "Ship [bold]VAT")["ref"] == "g1"
    cli.text("goal", "block", "No rates feed")
    assert "blocked: No rates feed" in cli.text("goal", "list")
    assert "Ship [bold]VAT" in cli.text("show", "g1", terminal=True)
    cli.text("goal", "unblock")
    assert {"ref", "op"} <= cli.json("goal", "achieve").keys()
    assert "achieved already" in cli("goal", "abandon", "g1").err
    [goal] = cli.json("goal", "list")
    assert (goal["ref"], goal["text"], goal["status"]) == ("g1", "Ship [bold]VAT", "achieved")


def test_checkpoints_are_made_compared_restored_and_rolled_over(cli):
    cli.record(*session("a", said("Add VAT to invoices"), edited("README.md"), FAILURE, day=-4000))
    assert cli.json("checkpoint", "create", "Half way")["ref"] == "c1"
    cli.record(*session("a", ran("pytest", "3 passed"), day=-3999))
    assert "+ `pytest` passed" in cli.text("checkpoint", "diff", "c1")
    assert "KeyError" not in cli.json("handoff")["text"]
    assert {"ref", "op"} <= cli.json("checkpoint", "restore", "c1").keys()
    assert "KeyError" in cli.json("handoff")["text"]
    assert "The user: Add VAT to invoices" in cli.json("rollover", "--session", "a")["text"]
    assert [each["ref"] for each in cli.json("checkpoint", "list")] == ["c2", "c1"]
    assert "Note: Half way" in cli.json("show", "c1")["text"]
    assert "no session" in cli("checkpoint", "create", "--session", "z").err


def test_the_ledger_decisions_last_error_and_causes_are_there_on_demand(cli):
    assert cli.json("last-error") is None
    decision = {"type": "decision", "text": "Store rates in basis points."}
    cli.record(*session("a", FAILURE, decision, edited("README.md"), ran("pytest", "3 passed")))
    [work] = cli.json("ledger")
    assert [work[name] for name in ("ref", "path", "session", "status")] == [
        "w1",
        "README.md",
        "a",
        "active",
    ]
    assert "README.md" in cli.text("show", "w1")
    assert "basis points" in cli.text("decisions")
    assert cli.json("last-error")["passed_in"] == "e4"
    assert "edited README.md" in cli.text("causes")
