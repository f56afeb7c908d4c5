"""Waypost: memory across sessions for coding agents, under a person's control.

Names load at first use, so that the hook can import this package without the store.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from waypost.api import Waypost
    from waypost.beliefs.claims import ProposedClaim
    from waypost.beliefs.export import Export
    from waypost.beliefs.model import Belief, Challenge, Doubt, Gate, Kind, Passage, Quote, Status
    from waypost.beliefs.proposing import Proposal, Proposed
    from waypost.beliefs.rules import Mode, Rule, Scope
    from waypost.beliefs.skills import SkillExport
    from waypost.beliefs.triggers import Trigger
    from waypost.compaction.compaction import Compacted, Piece, Signal, compact
    from waypost.compaction.model import CacheEntry, CompactionRun, Conversation, Faults, Fetched
    from waypost.compaction.parts import PartKind
    from waypost.compaction.plan import CompactOptions, Fate
    from waypost.compaction.pressure import Bucket, Pressure, PressureLevel
    from waypost.compaction.translation import in_openai_format
    from waypost.continuity.causes import Basis, CausalLink, Chain, Stage
    from waypost.continuity.progress import Handoff, LastError
    from waypost.distill.digests import Digest
    from waypost.distill.models import ChatModel
    from waypost.distill.planning import DistillPlan
    from waypost.distill.run import Distillation
    from waypost.distill.standing import Allowance, Offer
    from waypost.distill.summaries import endpoint_summarizer
    from waypost.doctor.checks import Check, Health, Mend
    from waypost.doctor.diagnosis import diagnose, redact_store
    from waypost.documents.model import DocumentFile, DocumentName, FileState, Generated
    from waypost.errors import (
        ChangedError,
        InputError,
        ModelError,
        NotFoundError,
        QuotaError,
        RefusedError,
        SettingsError,
        StoreError,
        WaypostError,
    )
    from waypost.events.activity import ActiveDay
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
    from waypost.forget.forgetting import Erasure
    from waypost.forget.retention import Trimming
    from waypost.forget.stored_secrets import Redaction
    from waypost.governance.glance import Glance
    from waypost.governance.imports import ImportRun
    from waypost.governance.log_index import GroupBy, LogGroup
    from waypost.governance.projects import Project
    from waypost.home import Home
    from waypost.hosts.capture import HostActivity
    from waypost.hosts.conversations import conversation_in, read_conversation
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
    from waypost.pages.notes import NoteFolder
    from waypost.pages.sources import PageSource, SourceState
    from waypost.pages.versions import PageVersion
    from waypost.pages.writing import Written
    from waypost.recall.model import Hit, HitKind, RecallFilter, Source
    from waypost.recall.receipts import Receipt, Use
    from waypost.recall.search import SearchStatus
    from waypost.reentry.compose import Brief, Item, Layer
    from waypost.reentry.deliveries import Delivery, LineChange, brief_changes
    from waypost.reentry.front_page import FrontPage, Line
    from waypost.reentry.pins import Pin, PinStatus
    from waypost.reentry.preview import Effect
    from waypost.refs import RefKind, parse_ref
    from waypost.reports.model import Case, Measure, Rating, Report
    from waypost.settings.model import (
        Injection,
        Policy,
        Settings,
        ToolBlocks,
        load_settings,
        save_setting,
    )
    from waypost.store.drill import Drill, TableCheck
    from waypost.store.engine import StoreInfo
    from waypost.store.moving import StoreCopy
    from waypost.store.operations import Change, Difference, Operation
    from waypost.text import estimate_tokens
    from waypost.transfer.model import Exported, Imported
    from waypost.transfer.salvaging import Salvage
    from waypost.upkeep import copy_store, restore_backup, salvage_store, use_store
    from waypost.work.checkpoints import Checkpoint, Occasion, SectionChange
    from waypost.work.goals import Goal, GoalStatus
    from waypost.work.ledger import Work, WorkStatus
    from waypost.work.sessions import SessionSummary

_PUBLIC = {
    "api": "Waypost",
    "beliefs.claims": "ProposedClaim",
    "beliefs.export": "Export",
    "beliefs.model": "Belief Challenge Doubt Gate Kind Passage Quote Status",
    "beliefs.proposing": "Proposal Proposed",
    "beliefs.rules": "Mode Rule Scope",
    "beliefs.skills": "SkillExport",
    "beliefs.triggers": "Trigger",
    "compaction.compaction": "Compacted Piece Signal compact",
    "compaction.model": "CacheEntry CompactionRun Conversation Faults Fetched",
    "compaction.parts": "PartKind",
    "compaction.plan": "CompactOptions Fate",
    "compaction.pressure": "Bucket Pressure PressureLevel",
    "compaction.translation": "in_openai_format",
    "continuity.causes": "Basis CausalLink Chain Stage",
    "continuity.progress": "Handoff LastError",
    "distill.digests": "Digest",
    "distill.planning": "DistillPlan",
    "distill.models": "ChatModel",
    "distill.run": "Distillation",
    "distill.standing": "Allowance Offer",
    "distill.summaries": "endpoint_summarizer",
    "doctor.checks": "Check Health Mend",
    "doctor.diagnosis": "diagnose redact_store",
    "documents.model": "DocumentFile DocumentName FileState Generated",
    "errors": "ChangedError InputError ModelError NotFoundError QuotaError RefusedError SettingsError StoreError WaypostError",
    "events.activity": "ActiveDay",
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
    "forget.forgetting": "Erasure",
    "forget.stored_secrets": "Redaction",
    "forget.retention": "Trimming",
    "governance.glance": "Glance",
    "governance.imports": "ImportRun",
    "governance.log_index": "GroupBy LogGroup",
    "governance.projects": "Project",
    "home": "Home",
    "hosts.capture": "HostActivity",
    "hosts.conversations": "conversation_in read_conversation",
    "hosts.importer": "Transcript",
    "hosts.install.files": "Edit",
    "hosts.install.installation": "HostPlan Installation Plan",
    "memory.likeness": "Duplicates",
    "memory.memories": "Saved",
    "memory.model": "Entity EntityKind Memory MemoryLink MemoryStatus MemoryType",
    "pages.blocks": "Block",
    "pages.claims": "Claim",
    "pages.folders": "AddedFolder",
    "pages.notes": "NoteFolder",
    "pages.ledger": "ClaimStatus",
    "pages.model": "Citation FolderScope Happened Page PageChange PageFinding PageFolder PageHit PageLink Relation Resolved Severity Tier WholePage",
    "pages.sources": "PageSource SourceState",
    "pages.versions": "PageVersion",
    "pages.writing": "Written",
    "recall.model": "Hit HitKind RecallFilter Source",
    "recall.receipts": "Receipt Use",
    "recall.search": "SearchStatus",
    "reentry.compose": "Brief Item Layer",
    "reentry.deliveries": "Delivery LineChange brief_changes",
    "reentry.front_page": "FrontPage Line",
    "reentry.pins": "Pin PinStatus",
    "reentry.preview": "Effect",
    "refs": "RefKind parse_ref",
    "reports.model": "Case Measure Rating Report",
    "settings.model": "Injection Policy Settings ToolBlocks load_settings save_setting",
    "store.drill": "Drill TableCheck",
    "store.engine": "StoreInfo",
    "store.moving": "StoreCopy",
    "store.operations": "Change Difference Operation",
    "text": "estimate_tokens",
    "transfer.model": "Exported Imported",
    "transfer.salvaging": "Salvage",
    "upkeep": "copy_store restore_backup salvage_store use_store",
    "work.checkpoints": "Checkpoint Occasion SectionChange",
    "work.goals": "Goal GoalStatus",
    "work.ledger": "Work WorkStatus",
    "work.sessions": "SessionSummary",
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names.split()}

__all__ = [
    "ActiveDay",
    "Actor",
    "AddedFolder",
    "Advisory",
    "Allowance",
    "Author",
    "Basis",
    "Batch",
    "Belief",
    "Block",
    "Brief",
    "Bucket",
    "CacheEntry",
    "Capability",
    "Case",
    "CausalLink",
    "Chain",
    "Challenge",
    "Change",
    "ChangedError",
    "ChatModel",
    "Check",
    "Checkpoint",
    "Citation",
    "Claim",
    "ClaimStatus",
    "CompactOptions",
    "Compacted",
    "CompactionRun",
    "ConsumerHealth",
    "Conversation",
    "Delivery",
    "Difference",
    "Digest",
    "DistillPlan",
    "Distillation",
    "DocumentFile",
    "DocumentName",
    "Doubt",
    "Drift",
    "Drill",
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
    "Exported",
    "Fact",
    "Fate",
    "Faults",
    "Fetched",
    "FileState",
    "FolderScope",
    "FrontPage",
    "Gate",
    "Generated",
    "Glance",
    "Goal",
    "GoalStatus",
    "GroupBy",
    "Handoff",
    "Happened",
    "Health",
    "Hit",
    "HitKind",
    "Home",
    "HostActivity",
    "HostPlan",
    "ImportRun",
    "Imported",
    "Injection",
    "InputError",
    "Installation",
    "Intake",
    "Item",
    "Kind",
    "LastError",
    "Layer",
    "Line",
    "LineChange",
    "LogGroup",
    "Measure",
    "Memory",
    "MemoryLink",
    "MemoryStatus",
    "MemoryType",
    "Mend",
    "Mode",
    "ModelError",
    "NotFoundError",
    "NoteFolder",
    "Occasion",
    "Offer",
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
    "PartKind",
    "Passage",
    "Pause",
    "Piece",
    "Pin",
    "PinStatus",
    "Plan",
    "Policy",
    "Pressure",
    "PressureLevel",
    "Project",
    "Proposal",
    "Proposed",
    "ProposedClaim",
    "QuotaError",
    "Quote",
    "Rating",
    "RecallFilter",
    "Receipt",
    "Redaction",
    "RefKind",
    "RefusedError",
    "Relation",
    "Report",
    "Resolved",
    "Rule",
    "Salvage",
    "Saved",
    "Scope",
    "SearchStatus",
    "SectionChange",
    "SessionSummary",
    "Settings",
    "SettingsError",
    "Severity",
    "Signal",
    "Skill",
    "SkillExport",
    "Skip",
    "Source",
    "SourceState",
    "Stage",
    "Status",
    "StoreCopy",
    "StoreError",
    "StoreInfo",
    "TableCheck",
    "Tier",
    "ToolBlocks",
    "Transcript",
    "Trigger",
    "Trimming",
    "Use",
    "Waypost",
    "WaypostError",
    "WholePage",
    "Work",
    "WorkStatus",
    "Written",
    "brief_changes",
    "compact",
    "conversation_in",
    "copy_store",
    "diagnose",
    "endpoint_summarizer",
    "estimate_tokens",
    "in_openai_format",
    "is_message",
    "load_settings",
    "parse_ref",
    "read_conversation",
    "redact_store",
    "restore_backup",
    "salvage_store",
    "save_setting",
    "signatures",
    "use_store",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULE_OF:
            raise AttributeError(f"module 'waypost' has no attribute {name!r}")
        return getattr(import_module(f"waypost.{_MODULE_OF[name]}"), name)
