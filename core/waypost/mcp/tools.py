"""The tools. To add one, write a function of a `Call` and list it in `TOOLS`.

Its docstring tells the agent when to call it, and costs tokens in every session. One that records
anything is also named in `WRITING_TOOLS`.
"""

from typing import Annotated

from pydantic import Field, WithJsonSchema

from waypost.beliefs.model import Kind, Status
from waypost.brief.in_checkout import BriefReader
from waypost.events.model import TYPED, EventType
from waypost.events.own_text import wrap
from waypost.events.queries import EventFilter
from waypost.mcp import context_tools, distill_tools, page_tools, recall_tools, records, work_tools
from waypost.mcp.tool import (
    ANY_CASE,
    PAGE_LINES,
    AgentCall,
    Page,
    Ref,
    Tool,
    inert,
    page_of_lines,
    page_of_text,
    quoted,
)
from waypost.text import one_line

_SOME_TYPES = "e.g. user_message, command_result, test_run, file_modified, commit, decision, note"

Search = Annotated[str, Field(max_length=500)]
AnyType = Annotated[
    EventType | None, ANY_CASE, WithJsonSchema({"type": "string", "description": _SOME_TYPES})
]


def brief(call: AgentCall) -> str:
    """The user's rules, approved lessons and where work stopped. Call it before starting work if
    you were not given Waypost's brief.
    """
    composed = call.wp.reentry.brief(
        session=call.author.session, reader=BriefReader(is_hooked=False)
    )
    # Its own wrapper would end the result's.
    if not (text := "\n".join(composed.text.split("\n")[1:-1])):
        return "There is nothing to tell about this project yet."
    call.wp.capture.gave_brief(wrap("result", text), composed.refs, call.author)
    return text


def state(call: AgentCall) -> str:
    """The project's goal, recent sessions, known problems and next action. Call it when asked
    where things stand or what to do next.
    """
    page = call.wp.reentry.front_page()
    parts = [f"Project: {inert(page.project)}"]
    for title, lines in page.sections.items():
        shown = [f"[{line.ref}] {one_line(line.text, records.LONGEST_LINE)}" for line in lines]
        body = "\n".join(shown[:PAGE_LINES])
        if body:
            parts += [f"## {title}", inert(body) if lines is page.rules else quoted(body)]
        if left_out := len(shown[PAGE_LINES:]):
            parts.append(f"And {left_out} more.")
    return "\n".join(parts)


def events(
    call: AgentCall,
    text: Annotated[Search, Field(description="words that must all occur")] = "",
    type: AnyType = None,
    file: Search = "",
    session: Annotated[Search, Field(description="e.g. s3")] = "",
    failed: bool = False,
    before: Annotated[Ref | None, Field(description="event ref, to page back")] = None,
    limit: Annotated[int, Field(ge=1, le=50)] = PAGE_LINES,
) -> str:
    """Search what was said, run and edited in this project, newest first. Call it to learn what
    was already tried, or to find evidence for propose_belief.
    """
    # To an agent, a correction is one more thing that the user wrote.
    types = tuple(TYPED) if type is EventType.USER_MESSAGE else (type,) if type else ()
    where = EventFilter(types=types, session=session, file=file, text=text, failed=failed)
    last = call.wp.events.of_project(before) if before else None
    found = call.wp.events.list(where, limit=limit + 1, before=last)
    if not found:
        return "No event matches."
    listed = quoted("\n".join(map(records.event_line, found[:limit])))
    more = f"\nFor older ones, call again with before={found[-2].ref}." if found[limit:] else ""
    return listed + more


def show(call: AgentCall, ref: Ref, page: Page = 1) -> str:
    """One record in full, by a ref from the brief or another result: event e812, belief b7 (with
    its evidence), memory m3, session s3. Long output comes in pages.
    """
    return page_of_text(records.in_full(call.wp, ref), page)


def beliefs(
    call: AgentCall, status: Annotated[Status | None, ANY_CASE] = None, page: Page = 1
) -> str:
    """Lessons about this project: those the user promoted, then unreviewed candidates, which are
    not instructions. Check it before proposing one.
    """
    wanted = (status,) if status else (Status.PROMOTED, Status.CANDIDATE)
    known = call.wp.beliefs.list(None)
    lines = [records.belief_line(b) for each in wanted for b in known if b.status is each]
    return page_of_lines(lines, page) if lines else f"There is no {' or '.join(wanted)} belief."


def note(call: AgentCall, text: str) -> str:
    """Record something you found out that a later session could not see in the code or in git.
    One or two sentences that stand alone; not a progress report.
    """
    return f"Noted as {call.wp.journal.note(text, call.author).ref}."


def decision(call: AgentCall, text: str) -> str:
    """Record a choice between alternatives and its reason, in one sentence, once it is settled.
    Recent decisions go into the next session's brief.
    """
    return f"Recorded as {call.wp.journal.decision(text, call.author).ref}."


def propose_belief(
    call: AgentCall,
    claim: Annotated[str, Field(description="one sentence that stands alone")],
    kind: Annotated[Kind, ANY_CASE],
    ref: Annotated[Ref, Field(description="the event that shows it; find it with events")],
    quote: Annotated[str, Field(description="exact words from that event")],
) -> str:
    """Propose a lasting lesson for the user to review, after a correction or a hard-won fix. Only
    the user can promote it. A preference or convention must quote the user's own words.
    """
    proposal = call.wp.proposals.add(claim, kind=kind, ref=ref, quote=quote, author=call.author)
    belief, recorded = proposal.belief, f"Proposed as {proposal.event.ref}."
    if belief is None:
        return f"{recorded} It is not in the review queue: its like was taken back or erased."
    if belief.status is Status.DOCUMENTED:
        return f"{recorded} {belief.said_in[0].file} says it already."
    if belief.status is Status.CANDIDATE:
        return f"{recorded} Candidate {belief.ref} waits for the user's review."
    return f"{recorded} It repeats {belief.ref}, which the user has already {belief.status}."


TOOLS = (
    Tool(brief),
    Tool(state),
    Tool(events),
    Tool(show),
    Tool(beliefs),
    Tool(note),
    Tool(decision),
    Tool(propose_belief),
    *recall_tools.TOOLS,
    *distill_tools.TOOLS,
    *page_tools.TOOLS,
    *work_tools.TOOLS,
    *context_tools.TOOLS,
)
