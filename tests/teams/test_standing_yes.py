"""On a shared store, a standing yes is one person's, and is for their own sessions."""

from tests.distill.chat import serving
from tests.support import ClaudeSession, said, session

END = {"type": "session_end"}


def test_it_does_not_pass_to_a_teammate_or_cover_their_sessions(teammate, repo, tmp_path):
    first, second = teammate("dev1", repo), teammate("dev2", repo)
    second.record(session("early", said("Mend the narwhal report.")))
    own = ClaudeSession(repo).user("Mend the otter report.").save(tmp_path / "past")
    with serving() as chat:
        model, standing = (
            first.distiller.model(endpoint=chat.url, name="m"),
            first.distiller.standing,
        )
        standing.allow(standing.offer(model, first.transcripts.import_([own]).import_id))
        first.distiller.run(standing.unfinished(model), model)
        second.record(session("late", said("Mend the narwhal tests."), END))
        first.record(session("own", said("Mend the walrus tests."), END))
        second.sync()
        first.sync()

    assert second.distiller.standing.state() is None
    sent = "".join(chat.prompts)
    assert [word for word in ("narwhal", "otter", "walrus") if word in sent] == ["otter", "walrus"]
