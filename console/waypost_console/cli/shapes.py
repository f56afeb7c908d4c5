"""Each record as JSON. Scripts depend on these fields: add to them, and never rename one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from waypost import (
        Belief,
        Checkpoint,
        Citation,
        CompactionRun,
        Event,
        Intake,
        Operation,
        Page,
        PageFolder,
        Piece,
        Rule,
        WholePage,
    )

Json = dict[str, Any]


def event(event: Event) -> Json:
    return pick(event, "ref type at host session actor summary files source_id") | {
        "outcome": event.outcome or None
    }


def belief(belief: Belief) -> Json:
    return asdict(belief)


def rule(rule: Rule) -> Json:
    return asdict(rule)


def operation(operation: Operation) -> Json:
    changes = [
        {"ref": change.ref, "before": change.before, "after": change.after}
        for change in operation.changes
    ]
    return (
        {"op": operation.ref}
        | pick(operation, "at actor action refs reason target summary")
        | {"changes": changes}
    )


def intake(intake: Intake) -> Json:
    counts = pick(intake, "sessions events ref known forgotten paused unchanged skipped_by_reason")
    return counts | {"skipped": [asdict(skip) for skip in intake.skipped]}


def pick(record: object, names: str) -> Json:
    return {name: getattr(record, name) for name in names.split()}


_PAGE_FIELDS = "ref id path title kind tags aliases invalidated modified digest file".split()


def page_shape(page: Page) -> Json:
    return {name: getattr(page, name) for name in _PAGE_FIELDS} | {"folder": page.folder.name}


def whole_shape(whole: WholePage) -> Json:
    links = [
        {"relation": link.relation, "label": link.label, "line": link.line}
        | citation_shape(link.target)
        for link in whole.links
    ]
    return page_shape(whole.page) | {
        "text": whole.text,
        "body": whole.body,
        "links": links,
        "backlinks": [page.ref for page in whole.backlinks],
        "findings": [asdict(finding) for finding in whole.findings],
    }


def citation_shape(citation: Citation) -> Json:
    page = citation.page
    return {
        "citation": citation.text,
        "status": citation.status,
        "ref": page.ref if page else None,
        "path": page.path if page else None,
        "anchor": citation.anchor,
        "candidates": citation.candidates,
    }


def folder_shape(folder: PageFolder, pages: Sequence[Page]) -> Json:
    return {
        "ref": folder.ref,
        "name": folder.name,
        "scope": folder.scope,
        "path": folder.location,
        "pages": sum(page.folder.root == folder.root for page in pages),
    }


def piece_shape(piece: Piece) -> Json:
    return {key: value for key, value in asdict(piece).items() if key not in ("text", "stand_in")}


def run_shape(run: CompactionRun) -> Json:
    return asdict(run) | {"fits": run.fits}


def checkpoint_shape(checkpoint: Checkpoint) -> Json:
    sections = {
        name: [cited._asdict() for cited in own] for name, own in checkpoint.sections.items()
    }
    return asdict(checkpoint) | {"sections": sections, "text": checkpoint.text}
