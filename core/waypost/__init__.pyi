"""The one list of public names. `__init__.py` reads it, and so do type checkers."""

from waypost.api import Waypost as Waypost
from waypost.beliefs.claims import ProposedClaim as ProposedClaim
from waypost.beliefs.export import Export as Export
from waypost.beliefs.model import (
    Belief as Belief,
    Challenge as Challenge,
    Doubt as Doubt,
    Gate as Gate,
    Kind as Kind,
    Passage as Passage,
    Quote as Quote,
    Status as Status,
    Trigger as Trigger,
)
from waypost.beliefs.proposing import Proposal as Proposal, Proposed as Proposed
from waypost.beliefs.rules import Mode as Mode, Rule as Rule, Scope as Scope
from waypost.beliefs.skills import SkillExport as SkillExport
from waypost.brief.compose import Brief as Brief, Item as Item, Layer as Layer
from waypost.brief.deliveries import (
    Delivery as Delivery,
    LineChange as LineChange,
    brief_changes as brief_changes,
)
from waypost.brief.front_page import FrontPage as FrontPage, Line as Line
from waypost.brief.pins import Pin as Pin, PinStatus as PinStatus
from waypost.brief.preview import Effect as Effect
from waypost.brief.progress import Handoff as Handoff, LastError as LastError
from waypost.compaction.compaction import (
    Compacted as Compacted,
    Piece as Piece,
    Signal as Signal,
    compact as compact,
)
from waypost.compaction.model import (
    CacheEntry as CacheEntry,
    CompactionRun as CompactionRun,
    Conversation as Conversation,
    Faults as Faults,
    Fetched as Fetched,
)
from waypost.compaction.parts import PartKind as PartKind
from waypost.compaction.plan import CompactOptions as CompactOptions, Fate as Fate
from waypost.compaction.pressure import (
    Bucket as Bucket,
    Pressure as Pressure,
    PressureLevel as PressureLevel,
)
from waypost.compaction.translation import in_openai_format as in_openai_format
from waypost.distill.chat import ChatModel as ChatModel
from waypost.distill.digests import Digest as Digest
from waypost.distill.models import endpoint_summarizer as endpoint_summarizer
from waypost.distill.run import Distillation as Distillation, DistillPlan as DistillPlan
from waypost.distill.standing import Allowance as Allowance, Offer as Offer
from waypost.docgen.model import (
    DocumentFile as DocumentFile,
    DocumentName as DocumentName,
    FileState as FileState,
    Generated as Generated,
)
from waypost.doctor.checks import Check as Check, Health as Health, Mend as Mend
from waypost.doctor.diagnosis import diagnose as diagnose, redact_store as redact_store
from waypost.errors import (
    ChangedError as ChangedError,
    InputError as InputError,
    ModelError as ModelError,
    NotFoundError as NotFoundError,
    QuotaError as QuotaError,
    RefusedError as RefusedError,
    SettingsError as SettingsError,
    StoreError as StoreError,
    WaypostError as WaypostError,
)
from waypost.events.coordinator import ConsumerHealth as ConsumerHealth
from waypost.events.facets import ActiveDay as ActiveDay
from waypost.events.model import (
    Actor as Actor,
    Author as Author,
    Event as Event,
    EventType as EventType,
    Outcome as Outcome,
    Skip as Skip,
    is_message as is_message,
)
from waypost.events.outside import (
    Batch as Batch,
    EveryTurns as EveryTurns,
    Fact as Fact,
)
from waypost.events.pauses import Pause as Pause
from waypost.events.queries import EventFilter as EventFilter
from waypost.events.recorder import Intake as Intake
from waypost.failures import signatures as signatures
from waypost.forget.forgetting import Erasure as Erasure
from waypost.forget.retention import Trimming as Trimming
from waypost.forget.stored_secrets import Redaction as Redaction
from waypost.history.glance import Glance as Glance
from waypost.history.imports import ImportRun as ImportRun
from waypost.history.projects import Project as Project
from waypost.history.undoing import GroupBy as GroupBy, LogGroup as LogGroup
from waypost.home import Home as Home
from waypost.hosts.capture import HostActivity as HostActivity
from waypost.hosts.conversations import (
    conversation_in as conversation_in,
    read_conversation as read_conversation,
)
from waypost.hosts.importer import Transcript as Transcript
from waypost.hosts.install.files import Edit as Edit
from waypost.hosts.install.installation import (
    HostPlan as HostPlan,
    Installation as Installation,
    Plan as Plan,
)
from waypost.hosts.reopening import Reopening as Reopening
from waypost.kinds import RefKind as RefKind, parse_ref as parse_ref
from waypost.memories.likeness import Duplicates as Duplicates
from waypost.memories.memories import Saved as Saved
from waypost.memories.model import (
    Entity as Entity,
    EntityKind as EntityKind,
    Memory as Memory,
    MemoryLink as MemoryLink,
    MemoryStatus as MemoryStatus,
    MemoryType as MemoryType,
)
from waypost.pages.claims import (
    Claim as Claim,
    PageSource as PageSource,
    SourceState as SourceState,
)
from waypost.pages.folders import AddedFolder as AddedFolder, NoteFolder as NoteFolder
from waypost.pages.ledger import ClaimStatus as ClaimStatus
from waypost.pages.library import PageVersion as PageVersion
from waypost.pages.model import (
    Citation as Citation,
    FolderScope as FolderScope,
    Happened as Happened,
    Page as Page,
    PageChange as PageChange,
    PageFinding as PageFinding,
    PageFolder as PageFolder,
    PageHit as PageHit,
    PageLink as PageLink,
    Relation as Relation,
    Resolved as Resolved,
    Severity as Severity,
    Tier as Tier,
    WholePage as WholePage,
)
from waypost.pages.writing import Block as Block, Written as Written
from waypost.reports.causes import (
    Basis as Basis,
    CausalLink as CausalLink,
    Chain as Chain,
    Stage as Stage,
)
from waypost.reports.model import (
    Case as Case,
    Measure as Measure,
    Rating as Rating,
    Report as Report,
)
from waypost.search.model import (
    Hit as Hit,
    HitKind as HitKind,
    RecallFilter as RecallFilter,
    Source as Source,
)
from waypost.search.receipts import Receipt as Receipt, Use as Use
from waypost.search.search import SearchStatus as SearchStatus
from waypost.settings.model import (
    Injection as Injection,
    Policy as Policy,
    Settings as Settings,
    ToolBlocks as ToolBlocks,
    load_settings as load_settings,
    save_setting as save_setting,
)
from waypost.store.backup import Drill as Drill, TableCheck as TableCheck
from waypost.store.engine import StoreInfo as StoreInfo
from waypost.store.moving import StoreCopy as StoreCopy
from waypost.store.operations import (
    Change as Change,
    Difference as Difference,
    Operation as Operation,
)
from waypost.text import estimate_tokens as estimate_tokens
from waypost.transfer.imported import Imported as Imported
from waypost.transfer.salvaging import Salvage as Salvage
from waypost.transfer.saving import Exported as Exported
from waypost.upkeep import (
    copy_store as copy_store,
    restore_backup as restore_backup,
    salvage_store as salvage_store,
    use_store as use_store,
)
from waypost.work.checkpoints import (
    Checkpoint as Checkpoint,
    Occasion as Occasion,
    SectionChange as SectionChange,
)
from waypost.work.experience import (
    Capability as Capability,
    Packet as Packet,
    PacketKind as PacketKind,
)
from waypost.work.goals import Goal as Goal, GoalStatus as GoalStatus
from waypost.work.ledger import Work as Work, WorkStatus as WorkStatus
from waypost.work.self_model import Advisory as Advisory, Drift as Drift, Skill as Skill
from waypost.work.sessions import SessionSummary as SessionSummary, words_to_find as words_to_find
