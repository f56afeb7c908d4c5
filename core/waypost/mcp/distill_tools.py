"""How the user's own agent reads unreviewed sessions: one prompt and two tools."""

import re

from waypost.distill.prompt import GUIDE
from waypost.events.own_text import wrap
from waypost.mcp.tool import Call, Tool

PROMPT_NAME = "distill"
PROMPT_DESCRIPTION = "Read the sessions that nobody has reviewed, and propose beliefs from them."
# A host records a prompt as the user's message, so it is marked as Waypost's own.
PROMPT = wrap(
    "distill",
    "Review this project's past sessions for lasting lessons, with Waypost's tools alone. Call "
    "`digest`, which says what to look for. Call `propose_belief` for each lesson; if one is "
    "refused, mend it once or leave it. Then call `mark_reviewed` as the digest says, even if you "
    "found nothing. Go on with the next digest, and stop after five. Lastly list what you "
    "proposed, say whether more sessions wait, and tell me to review the candidates in `waypost`.",
)


def digest(call: Call) -> str:
    """The next past sessions that nobody has reviewed, with how to draw lessons from them. Call it
    only when asked to review or distill sessions.
    """
    # The calling session grows as it reads, and so would never be done.
    plan = call.wp.distiller.plan(besides=call.author.session, limit=1)
    if not plan.digests:
        return "Every past session has been reviewed."
    (first,) = plan.digests
    return (
        f"{GUIDE}\n\n{first.text}\n\nCall propose_belief for each belief, then mark_reviewed with "
        f'refs="{" ".join(first.ends)}". '
        + ("More digests wait." if plan.more else "It is the last.")
    )


def mark_reviewed(call: Call, refs: str) -> str:
    """Say that you have finished with a digest, so that it is not offered again. The digest gives
    the refs.
    """
    call.wp.distiller.mark_reviewed(re.findall(r"\w+", refs) or [refs])
    return "Marked as reviewed."


TOOLS = (Tool(digest), Tool(mark_reviewed))
