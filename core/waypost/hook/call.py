"""One call of the hook: what it records, and what it answers."""

from __future__ import annotations

import os
import time
from itertools import islice
from zlib import crc32

from waypost.checkout import Checkout
from waypost.events.own_text import DENIAL, defuse, own_tool, strip_own_text, wrap
from waypost.files import short_key
from waypost.hook import dialect, loops, risks, spool
from waypost.hook.cache import ProjectCache
from waypost.hook.marks import Marks
from waypost.hook.spool import Spool
from waypost.limits import fitted
from waypost.settings.read import in_force
from waypost.shell import tool_calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from waypost.hook.dialect import Dialect, HostReport, Json
    from waypost.hook.recall import PromptMatch
    from waypost.redaction.exclusion import Exclusion

WAIT_SECONDS = 7.0
"""The longest that a start waits for the worker, which takes seconds to load on a slow machine."""
RULES_SECONDS = 3.0
"""The same for a tool call, in a home that has no cache at all."""
TWICE_SECONDS = 3.0
"""Within this time an equal payload is the same event, from a hook that is installed twice."""
MOST_ADVICE = 3
MOST_SCOPED_BYTES = 5000
"""Of the beliefs that one call brings up by their paths. The rest come with the next."""

_WORK = (dialect.PROMPT, dialect.AFTER_TOOL, dialect.REPLY)
_CAN_WAIT = (dialect.PROMPT, dialect.AFTER_TOOL, dialect.INJECTION)
"""Until the turn ends. Whoever needs them sooner has the spool drained first."""
_CHECKPOINTED = (dialect.RISK, dialect.COMPACTION, dialect.END)
_GUARD, _BRIEF_OWED, _WORKING = "guard", "brief owed", "working"
_EXCLUDED, _NO_CACHE, _COMPACTED = "excluded", "no cache", "compacted"
_TOLD, _RECALLED_KINDS = "told", ("m", "b")
_LONGEST_PAUSE = 1800
_GUARDED = (
    "The user asked for an answer from the re-entry context alone, so tools are off for this "
    "turn. Answer from the brief, and say what it does not cover."
)


class HookCall:
    def __init__(
        self, speech: Dialect, report: HostReport, raw: bytes, data: str, config: str
    ) -> None:
        self._dialect, self._report, self._data, self._config = speech, report, data, config
        self._checksum = f"{crc32(raw)} {len(raw)}"
        self._spool, self._marks = Spool(data), Marks(data, f"{speech.host} {report.session}")
        self._started_in = os.environ.get(speech.project_variable, "")
        self._checkout = _checkout(report.folder, self._started_in)
        self._cache = ProjectCache(data, config, self._checkout)
        self._settings, fault = in_force(data, config)
        if fault:
            self._fault(fault)

    def respond(self) -> Json:
        report = self._report
        if report.moment == dialect.BEFORE_TOOL:
            if self._cache.is_absent and self._marks.claim(_NO_CACHE, for_seconds=60):
                self._cache.wait(RULES_SECONDS)  # it was deleted, and block rules with it
            return self._before_tool()
        self._follow_turn()
        recalled = self._look_back()  # before the worker can add this very prompt to the index
        self._capture(report.moment)
        is_compressed = report.compressed and self._marks.claim(f"compressed {report.compressed}")
        is_compacting = report.moment == dialect.COMPACTION
        if is_compressed or (is_compacting and not self._dialect.restarts_after_compaction):
            self._marks.claim(_BRIEF_OWED)
        if is_compressed or is_compacting or report.cause in ("compact", "clear"):
            self._marks.renew(f"{report.thread} {_COMPACTED}")
        if report.moment == dialect.START:
            return self._tell(self._brief())
        if report.moment == dialect.PROMPT:
            self._guard()
            return self._tell(self._owed_brief(), self._recall(recalled))
        if report.moment == dialect.AFTER_TOOL:
            return self._tell(self._owed_brief(), self._after_tool())
        return {}

    def _follow_turn(self) -> None:
        """No host says that a prompt cut the agent short, but then no reply came before it."""
        report = self._report
        if report.thread or (report.moment == dialect.PROMPT and not report.by_person):
            return
        if report.moment == dialect.PROMPT:
            working = self._marks.age(_WORKING)
            report.cut_in = working is not None and working < _LONGEST_PAUSE
        elif report.moment == dialect.AFTER_TOOL:
            self._marks.renew(_WORKING)
        elif report.moment != dialect.COMPACTION:
            self._marks.clear(_WORKING)

    def _capture(self, moment: str) -> None:
        report = self._report
        if report.stamp:
            key = f"{report.session} {report.stamp} {self._checksum}"
        elif self._marks.claim(self._checksum, for_seconds=TWICE_SECONDS):
            key = os.urandom(12).hex()
        else:
            return
        self._record(moment, key)

    def _brief(self) -> str:
        self._marks.clear(_BRIEF_OWED)
        asked = time.monotonic()
        self._cache.wait(WAIT_SECONDS, for_brief=self._is_recorded())
        items = self._cache.brief()
        if not items or self._mode == "off":
            return ""
        from waypost.brief.compose import Item
        from waypost.brief.in_checkout import brief_for
        from waypost.hook.registry import reader_of

        reader, offered = reader_of(self._dialect.host), [Item(*item) for item in items]
        budget = self._settings["brief.budget"]
        brief = brief_for(reader, offered, self._checkout, budget, self._report.session)
        once = f"{self._report.cause} {self._report.compressed} {brief.text}"
        # Its twin may have answered at once, while this one waited for the worker.
        lately = TWICE_SECONDS + time.monotonic() - asked
        if not brief.text or not self._marks.claim(once, for_seconds=lately):
            return ""
        for ref in brief.refs:
            if ref.startswith(_RECALLED_KINDS):
                self._marks.claim(f"{_TOLD} {ref}")
        return self._given("brief", brief.text, brief.refs)

    def _owed_brief(self) -> str:
        """After a compaction that no start follows, it goes with whatever comes next."""
        return "" if self._report.thread or self._marks.age(_BRIEF_OWED) is None else self._brief()

    def _look_back(self) -> list[PromptMatch]:
        report = self._report
        if not (report.by_person and self._settings["hooks.recall"]) or self._mode == "off":
            return []
        from waypost.hook.recall import found_in

        session = short_key(f"{self._dialect.host} {fitted(report.session)}")
        return found_in(self._cache.index, strip_own_text(report.text), session)

    def _recall(self, found: Sequence[PromptMatch]) -> str:
        if not found or self._marks.age(_GUARD) is not None:
            return ""
        from waypost.hook.capture import redactor_for
        from waypost.hook.recall import MOST_ITEMS, RECALL, in_words, is_still_written

        root, exclusion = self._checkout.root, self._exclusion()
        allowed = (
            match
            for match in found
            if not (exclusion and exclusion.covers(match.checks.get("path", ""), root))
            and self._holds(match.checks)
            and is_still_written(match, root)
            and self._marks.claim(f"{_TOLD} {match.ref}")
        )
        if not (new := [*islice(allowed, MOST_ITEMS)]):
            return ""
        text = in_words(new, redactor_for(self._settings).text)
        return self._given(RECALL, text, [match.ref for match in new])

    def _guard(self) -> None:
        if self._report.by_person:
            typed = _plain(strip_own_text(self._report.text))
            self._marks.clear(_GUARD)
            if any(_plain(phrase) in typed for phrase in self._settings["hooks.guard_phrases"]):
                self._marks.claim(_GUARD)

    def _before_tool(self) -> Json:
        age = self._marks.age(_GUARD)
        if age is not None and age < self._settings["hooks.guard_seconds"]:
            return self._deny(_GUARDED, [])
        fired = self._triggered()
        if blocking := [rule for rule in fired if rule["blocks"]][:MOST_ADVICE]:
            reason = f"The user has a rule against this call:\n{_cited(blocking)}"
            return self._deny(reason, [rule["ref"] for rule in blocking])
        if risks.is_risky(command := tool_calls.command_of(self._report.tool, self._report.input)):
            self._report.text = command
            self._capture(dialect.RISK)
        if own_tool(self._report.tool):
            from waypost.hook.marks import announce

            announce(self._data, self._cache.key, self._dialect.host, self._report)
        return self._tell(self._advise([], fired)) if self._dialect.listens_before_tools else {}

    def _after_tool(self) -> str:
        fixes = []
        if self._cache.watch["hints"] and self._report.output:
            from waypost.hook.advice import fixes_for

            fixes = fixes_for(self._cache.watch["hints"], self._report)
        rules = [rule for rule in self._triggered() if not rule["blocks"]]
        looping = loops.closes_a_loop(self._report, self._marks, self._checksum)
        return self._advise(fixes, rules, looping and self._marks.claim(f"loop {self._checksum}"))

    def _triggered(self) -> list[Json]:
        if not self._cache.watch["triggers"]:
            return []
        from waypost.hook.advice import triggered

        return triggered(self._cache.watch["triggers"], self._report, self._checkout.root)

    def _touched(self) -> list[Json]:
        if not (self._cache.watch.get("scoped") and self._report.is_heard):
            return []
        from waypost.hook.advice import touched

        return touched(self._cache.watch["scoped"], self._report, self._checkout)

    def _advise(self, fixes: Sequence[Json], rules: Sequence[Json], looping: bool = False) -> str:
        if self._mode == "off":
            return ""
        given: list[Json] = []
        paragraphs = []
        for lead, offered in (("This error has a known fix:", fixes), ("For this call:", rules)):
            new = [*islice(filter(self._is_new, offered), MOST_ADVICE - len(given))]
            given += new
            paragraphs += [f"{lead}\n{_cited(new)}"] if new else []
        if scoped := _within(MOST_SCOPED_BYTES, filter(self._is_new, self._touched())):
            paragraphs.append(
                f"Promoted beliefs about these paths (follow these):\n{_cited(scoped)}"
            )
        paragraphs += [loops.ADVISORY] if looping else []
        refs = [advice["ref"] for advice in (*given, *scoped)]
        for ref in () if self._report.thread else refs:
            self._marks.claim(f"{_TOLD} {ref}")
        kind = "hint" if refs else "advisory"
        return self._given(kind, wrap(kind, "\n".join(paragraphs)), refs) if paragraphs else ""

    def _is_new(self, advice: Json) -> bool:
        """True once, and again after a compaction. A subagent has a context of its own."""
        thread = self._report.thread
        said = f"{thread} {advice['ref']} {self._marks.stamp(f'{thread} {_COMPACTED}')}"
        return self._marks.age(said) is None and self._holds(advice) and self._marks.claim(said)

    def _holds(self, advice: Json) -> bool:
        """Nothing that it names is gone, and the host does not read it in a file by itself."""
        from waypost.anchors import first_gone

        if passages := advice.get("said_in"):
            from waypost.instructions import holds, read_by

            texts = read_by((self._dialect.host,), self._checkout.root)
            if any(holds(texts, *passage) for passage in passages):
                return False
        return not first_gone(self._checkout.root, advice.get("anchors", ()))

    def _given(self, kind: str, text: str, refs: list[str]) -> str:
        """The text if it is to be sent. It is recorded either way."""
        sent = self._mode == "on"
        self._record_injection(kind, text, refs, sent=sent)
        return text if sent else ""

    def _tell(self, *texts: str) -> Json:
        text = "\n".join(filter(None, texts))
        return self._dialect.tell(self._report, text) if text else {}

    def _deny(self, reason: str, refs: list[str]) -> Json:
        text = wrap(DENIAL, reason)
        if self._marks.claim(self._checksum, for_seconds=TWICE_SECONDS):
            self._record_injection(DENIAL, text, refs, sent=True)
        return self._dialect.deny(self._report, text)

    def _record_injection(self, kind: str, text: str, refs: list[str], *, sent: bool) -> None:
        details = {"kind": kind, "refs": list(dict.fromkeys(refs)), "sent": sent}
        self._record(dialect.INJECTION, os.urandom(12).hex(), {"text": text, "details": details})

    def _record(self, moment: str, key: str, content: Json | None = None) -> None:
        """Failing to record does not keep the hook from answering."""
        report = self._report
        if not self._is_recorded():
            return
        if (exclusion := self._exclusion()) and report.tool and not content:
            if exclusion.covers_tool(report.folder, report.tool, report.input):
                return
            from copy import copy

            report = copy(report)  # hints still go by the whole output
            report.output = exclusion.cleared(report.tool, report.output, report.folder)
        from waypost.hook.capture import content_of, redactor_for
        from waypost.redaction.redactor import Redactor

        redactor = redactor_for(self._settings)
        folder = report.folder if self._checkout.git_dir else self._checkout.root
        record = {
            "moment": moment,
            "key": key,
            "at": time.time(),
            "host": self._dialect.host,
            "session": redactor.name(report.session),
            "thread": report.thread,
            # Only the built-in rules: a folder that was renamed would be another project.
            "folder": Redactor().name(folder),
            "branch": redactor.text(self._checkout.branch),
            "commit": self._checkout.commit if moment in _CHECKPOINTED else "",
            **(content or content_of(report, redactor)),
        }
        if moment == dialect.RISK:
            from waypost.work.working_tree import uncommitted

            record["uncommitted"] = [*map(redactor.text, uncommitted(self._checkout))]
        try:
            self._spool.append(record, self._cache.key, is_work=moment in _WORK)
            if moment == dialect.END:
                spool.dismiss_worker(self._data)
            spool.wake_worker(self._data, self._config, moment in _CAN_WAIT)
        except OSError as error:
            self._fault(f"an event could not be saved: {error}")

    @property
    def _mode(self) -> str:
        return str(self._cache.watch["injection"] or self._settings["hooks.injection"]).lower()

    def _is_recorded(self) -> bool:
        """Whether the session is, just now: it is neither paused nor in an excluded folder."""
        report, paused = self._report, self._cache.watch["paused"]
        if exclusion := self._exclusion():
            began = self._started_in or (report.folder if report.moment == dialect.START else "")
            if exclusion.covers_folder(began):
                self._marks.claim(_EXCLUDED)  # wherever its agent goes from there
            if self._marks.age(_EXCLUDED) is not None or exclusion.covers_folder(report.folder):
                return False
        return "" not in paused and fitted(report.session) not in paused

    def _exclusion(self) -> Exclusion | None:
        if not self._settings["capture.exclude"]:
            return None
        from waypost.redaction.exclusion import Exclusion

        return Exclusion(self._settings["capture.exclude"])

    def _fault(self, cause: str) -> None:
        self._spool.note_fault(f"{self._dialect.host} hook", cause)


def _checkout(folder: str, started_in: str) -> Checkout:
    """Outside git, an agent that changes into a subfolder is still in its project."""
    checkout = Checkout.around(folder)
    if not checkout.git_dir and started_in and folder.startswith(started_in + os.sep):
        return Checkout.around(started_in)
    return checkout


def _within(room: int, offered: Iterable[Json]) -> list[Json]:
    """Takes no more once the room is used, since to take one marks it as given."""
    taken = []
    for advice in offered:
        taken.append(advice)
        if (room := room - len(_cited([advice]).encode())) <= 0:
            break
    return taken


def _cited(advice: Sequence[Json]) -> str:
    return "\n".join(f"- {defuse(piece['text'])} [{piece['ref']}]" for piece in advice)


def _plain(text: str) -> str:
    return "".join(text.casefold().replace("-", "").split())
