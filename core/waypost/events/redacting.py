"""Takes the secrets out of a draft. Nothing reaches the disk except through here."""

from dataclasses import fields, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, cast

from waypost.events.model import Draft, EventType, Outcome
from waypost.events.own_text import DENIAL, strip_own_text
from waypost.redaction.redactor import Redactor

_OWN_TYPES = (EventType.INJECTION, EventType.RECALL)
_MESSAGES = (EventType.USER_MESSAGE, EventType.ASSISTANT_MESSAGE)
_BUILT_IN = Redactor()
_FIELDS = [field.name for field in fields(Draft)]
_values = attrgetter(*_FIELDS)
_folder = lru_cache(64)(_BUILT_IN.name)


def redacted(draft: Draft, redactor: Redactor) -> Draft | None:
    """The draft without secrets or Waypost's own words; None if it held nothing else."""
    if draft.redactions is not None:
        return replace(draft, **draft.redactions)
    text, output = draft.text, draft.output
    denied = draft.outcome is Outcome.FAILED and f"<waypost-{DENIAL}>" in output[:500]
    if draft.type not in _OWN_TYPES:
        text, output = strip_own_text(text).strip(), strip_own_text(output)
        if draft.type in _MESSAGES and not text:
            return None
    outcome = Outcome.REFUSED if denied else draft.outcome
    is_same = (text, output, outcome) == (draft.text, draft.output, draft.outcome)
    own = draft if is_same else replace(draft, text=text, output=output, outcome=outcome)
    return redactor.together(lambda joint: _without_secrets(own, joint))


def redact_ahead(draft: Draft, redactor: Redactor) -> None:
    """Note in the draft what `redacted` makes of it. Its own words stay: its twin needs them."""
    if clean := redacted(draft, redactor):
        pairs = zip(_FIELDS, _values(draft), _values(clean), strict=True)
        draft.redactions = {name: new for name, old, new in pairs if new != old}


def bodies(draft: Draft, redactor: Redactor) -> tuple[str, str]:
    """Its text and its output, redacted in the light of its command and its files."""
    files, command = draft.files, draft.command
    output = draft.output and redactor.body(draft.output, files=files, command=command)
    if not draft.text or draft.type in _MESSAGES or draft.tool:
        return draft.text and redactor.text(draft.text), output
    # A sender may put what a file or a command held into `text`, as well as into `output`.
    return redactor.body(draft.text, files=files, command="" if output else command), output


def _without_secrets(draft: Draft, redactor: Redactor) -> Draft:
    text, output = bodies(draft, redactor)
    return replace(
        draft,
        session=redactor.name(draft.session),
        thread=draft.thread and _BUILT_IN.name(draft.thread),
        # By the built-in rules alone, as the hook does: a renamed folder would be another project.
        folder=draft.folder and _folder(draft.folder),
        text=text,
        output=output,
        tool=draft.tool and redactor.text(draft.tool),
        command=draft.command and redactor.text(draft.command),
        files=tuple(redactor.text(path) for path in draft.files),
        branch=draft.branch and redactor.text(draft.branch),
        details=draft.details and cast(dict[str, Any], redactor.data(draft.details)),
        source_id=draft.source_id and redactor.text(draft.source_id),
    )
