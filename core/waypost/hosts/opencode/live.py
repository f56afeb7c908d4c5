"""Compacts a request on its way from OpenCode to the model.

Most requests are under the limit or reuse their prefix, and neither needs the store.
"""

from pathlib import Path

from waypost.compaction.compaction import Compacted, Job
from waypost.compaction.model import Conversation
from waypost.compaction.parts import Json
from waypost.compaction.plan import CompactOptions
from waypost.compaction.prefixes import PrefixFile
from waypost.hosts.opencode import HOST
from waypost.hosts.opencode.shapes import Version1, Version2

_HEADROOM = 0.35
"""Each new compaction spoils the provider's prompt cache, so they should be far apart."""
_PLACE = "waypost_place"


def transformed(payload: Json, limit: int, strategy: str, data: str, config: str) -> Json:
    """Each message to send: a new one, or `{at}` with the `message` only if it has changed."""
    given = [message | {_PLACE: n} for n, message in enumerate(payload["messages"])]
    shape = Version1() if given and "info" in given[0] else Version2()
    job = Job(given, CompactOptions(limit, strategy, headroom=_HEADROOM), shape)
    file = PrefixFile(data, HOST, payload["session_id"], payload.get("agent_id"))
    result = job.reusing(file.read()[0]) or _afresh(job, payload, file, data, config)
    if not (result and result.removed):
        return {}
    sent = []
    for message in result.messages:
        at = message.get(_PLACE)
        is_same = at is not None and message == given[at]
        sent.append({"at": at} | ({} if is_same else {"message": _unmarked(message)}))
    return {"messages": sent}


def _afresh(job: Job, payload: Json, file: PrefixFile, data: str, config: str) -> Compacted | None:
    """None where capture is paused or excluded: what was removed could not be kept."""
    from waypost.checkout import Checkout
    from waypost.compaction.area import Context
    from waypost.events import pauses
    from waypost.events.workspace import Workspace
    from waypost.home import Home
    from waypost.settings.model import load_settings
    from waypost.store.columns import now

    home, session = Home.installed(Path(data), Path(config)), payload["session_id"]
    checkout = Checkout.around(payload["cwd"])
    workspace = Workspace(home, load_settings(home.settings), checkout, HOST, now)
    try:
        if workspace.is_excluded:
            return None
        family = workspace.family
        with workspace.store.read() as db:
            if any(pause.covers(session, now()) for pause in pauses.of_family(db, family)):
                return None
        return Context(workspace).compact_live(job, Conversation((), session, HOST), file)
    finally:
        workspace.store.close()


def _unmarked(message: Json) -> Json:
    return {key: value for key, value in message.items() if key != _PLACE}
