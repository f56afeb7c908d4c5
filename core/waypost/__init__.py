"""Waypost: memory across sessions for coding agents, under a person's control.

Names load at first use, so that the hook can import this package without the store.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from waypost.api import Glance, Waypost, diagnose, restore_backup
    from waypost.beliefs.export import Export
    from waypost.beliefs.model import Belief, Challenge, Doubt, Gate, Kind, Passage, Status
    from waypost.beliefs.proposing import Proposal
    from waypost.beliefs.rules import Mode, Rule, Scope
    from waypost.beliefs.triggers import Trigger
    from waypost.distill.digests import Digest
    from waypost.distill.distiller import DistillPlan
    from waypost.distill.models import ChatModel
    from waypost.distill.reading import Distillation
    from waypost.errors import (
        InputError,
        ModelError,
        NotFoundError,
        RefusedError,
        SettingsError,
        StoreError,
        WaypostError,
    )
    from waypost.events.batches import Batch, EveryTurns, Fact, is_message
    from waypost.events.coordinator import ConsumerHealth
    from waypost.events.journal import Author
    from waypost.events.model import Event
    from waypost.events.pauses import Pause
    from waypost.events.queries import EventFilter
    from waypost.events.recorder import Intake, Skip
    from waypost.events.signatures import signatures
    from waypost.events.vocabulary import Actor, EventType, Outcome
    from waypost.experience.advisories import Advisory
    from waypost.experience.packets import Capability, Packet, PacketKind
    from waypost.experience.skills import Drift, Skill
    from waypost.governance.doctor import Check, Health
    from waypost.governance.forgetting import Erasure
    from waypost.governance.imports import ImportRun
    from waypost.governance.projects import Project
    from waypost.home import Home
    from waypost.hosts.capture import HostActivity
    from waypost.hosts.importer import Transcript
    from waypost.hosts.install.files import Edit
    from waypost.hosts.install.installation import HostPlan, Installation, Plan
    from waypost.memory.likeness import Duplicates
    from waypost.memory.memories import Saved
    from waypost.memory.model import (
        Entity,
        EntityKind,
        Memory,
        MemoryLink,
        MemoryStatus,
        MemoryType,
    )
    from waypost.pages.blocks import Block
    from waypost.pages.claims import Claim
    from waypost.pages.folders import AddedFolder
    from waypost.pages.ledger import ClaimStatus
    from waypost.pages.model import (
        Citation,
        FolderScope,
        Happened,
        Page,
        PageChange,
        PageFinding,
        PageFolder,
        PageHit,
        PageLink,
        Relation,
        Resolved,
        Severity,
        Tier,
        WholePage,
    )
    from waypost.pages.sources import PageSource, SourceState
    from waypost.pages.versions import PageVersion
    from waypost.pages.writing import Written
    from waypost.recall.model import Hit, HitKind, RecallFilter, Source
    from waypost.recall.receipts import Receipt, Use
    from waypost.recall.search import SearchStatus
    from waypost.reentry.compose import Brief, Item, Layer
    from waypost.reentry.front_page import FrontPage, Line
    from waypost.reentry.preview import Effect
    from waypost.refs import RefKind, parse_ref
    from waypost.settings import (
        Injection,
        Policy,
        Settings,
        ToolBlocks,
        load_settings,
        save_setting,
    )
    from waypost.store.operations import Change, Difference, Operation
    from waypost.text import estimate_tokens
    from waypost.work.sessions import SessionSummary

_PUBLIC = {
    "api": "Glance Waypost diagnose restore_backup",
    "beliefs.export": "Export",
    "beliefs.model": "Belief Challenge Doubt Gate Kind Passage Status",
    "beliefs.proposing": "Proposal",
    "beliefs.rules": "Mode Rule Scope",
    "beliefs.triggers": "Trigger",
    "distill.digests": "Digest",
    "distill.distiller": "DistillPlan",
    "distill.models": "ChatModel",
    "distill.reading": "Distillation",
    "errors": "InputError ModelError NotFoundError RefusedError SettingsError StoreError WaypostError",
    "events.batches": "Batch EveryTurns Fact is_message",
    "events.coordinator": "ConsumerHealth",
    "events.journal": "Author",
    "events.model": "Event",
    "events.pauses": "Pause",
    "events.queries": "EventFilter",
    "events.recorder": "Intake Skip",
    "events.signatures": "signatures",
    "events.vocabulary": "Actor EventType Outcome",
    "experience.advisories": "Advisory",
    "experience.packets": "Capability Packet PacketKind",
    "experience.skills": "Drift Skill",
    "governance.doctor": "Check Health",
    "governance.forgetting": "Erasure",
    "governance.imports": "ImportRun",
    "governance.projects": "Project",
    "home": "Home",
    "hosts.capture": "HostActivity",
    "hosts.importer": "Transcript",
    "hosts.install.files": "Edit",
    "hosts.install.installation": "HostPlan Installation Plan",
    "memory.likeness": "Duplicates",
    "memory.memories": "Saved",
    "memory.model": "Entity EntityKind Memory MemoryLink MemoryStatus MemoryType",
    "pages.blocks": "Block",
    "pages.claims": "Claim",
    "pages.folders": "AddedFolder",
    "pages.ledger": "ClaimStatus",
    "pages.model": "Citation FolderScope Happened Page PageChange PageFinding PageFolder PageHit PageLink Relation Resolved Severity Tier WholePage",
    "pages.sources": "PageSource SourceState",
    "pages.versions": "PageVersion",
    "pages.writing": "Written",
    "recall.model": "Hit HitKind RecallFilter Source",
    "recall.receipts": "Receipt Use",
    "recall.search": "SearchStatus",
    "reentry.compose": "Brief Item Layer",
    "reentry.front_page": "FrontPage Line",
    "reentry.preview": "Effect",
    "refs": "RefKind parse_ref",
    "settings": "Injection Policy Settings ToolBlocks load_settings save_setting",
    "store.operations": "Change Difference Operation",
    "text": "estimate_tokens",
    "work.sessions": "SessionSummary",
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names.split()}

__all__ = [
    "Actor",
    "AddedFolder",
    "Advisory",
    "Author",
    "Batch",
    "Belief",
    "Block",
    "Brief",
    "Capability",
    "Challenge",
    "Change",
    "ChatModel",
    "Check",
    "Citation",
    "Claim",
    "ClaimStatus",
    "ConsumerHealth",
    "Difference",
    "Digest",
    "DistillPlan",
    "Distillation",
    "Doubt",
    "Drift",
    "Duplicates",
    "Edit",
    "Effect",
    "Entity",
    "EntityKind",
    "Erasure",
    "Event",
    "EventFilter",
    "EventType",
    "EveryTurns",
    "Export",
    "Fact",
    "FolderScope",
    "FrontPage",
    "Gate",
    "Glance",
    "Happened",
    "Health",
    "Hit",
    "HitKind",
    "Home",
    "HostActivity",
    "HostPlan",
    "ImportRun",
    "Injection",
    "InputError",
    "Installation",
    "Intake",
    "Item",
    "Kind",
    "Layer",
    "Line",
    "Memory",
    "MemoryLink",
    "MemoryStatus",
    "MemoryType",
    "Mode",
    "ModelError",
    "NotFoundError",
    "Operation",
    "Outcome",
    "Packet",
    "PacketKind",
    "Page",
    "PageChange",
    "PageFinding",
    "PageFolder",
    "PageHit",
    "PageLink",
    "PageSource",
    "PageVersion",
    "Passage",
    "Pause",
    "Plan",
    "Policy",
    "Project",
    "Proposal",
    "RecallFilter",
    "Receipt",
    "RefKind",
    "RefusedError",
    "Relation",
    "Resolved",
    "Rule",
    "Saved",
    "Scope",
    "SearchStatus",
    "SessionSummary",
    "Settings",
    "SettingsError",
    "Severity",
    "Skill",
    "Skip",
    "Source",
    "SourceState",
    "Status",
    "StoreError",
    "Tier",
    "ToolBlocks",
    "Transcript",
    "Trigger",
    "Use",
    "Waypost",
    "WaypostError",
    "WholePage",
    "Written",
    "diagnose",
    "estimate_tokens",
    "is_message",
    "load_settings",
    "parse_ref",
    "restore_backup",
    "save_setting",
    "signatures",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULE_OF:
            raise AttributeError(f"module 'waypost' has no attribute {name!r}")
        return getattr(import_module(f"waypost.{_MODULE_OF[name]}"), name)
