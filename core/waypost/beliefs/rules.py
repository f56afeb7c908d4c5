"""`wp.rules`: instructions that the operator wrote, which need no evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, or_, select

from waypost.beliefs.model import NO_TRIGGER, Trigger
from waypost.errors import InputError, NotFoundError, RefusedError
from waypost.events.model import EventType
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.store.operations import OpenOperation, Operation
from waypost.store.tables.decided import RuleRow

MOST_PRIORITY = 1_000_000


class Scope(StrEnum):
    GLOBAL = "global"
    PROJECT = "project"
    SESSION = "session"


class Mode(StrEnum):
    AUGMENT = "augment"
    """Holds beside whatever else the agent was told."""
    OVERRIDE = "override"
    """Holds in place of any belief or weaker rule that says otherwise."""
    BLOCK = "block"
    """Forbids what its trigger matches."""


@dataclass(frozen=True)
class Rule:
    ref: str
    text: str
    scope: Scope
    session: str
    priority: int
    mode: Mode
    trigger: Trigger
    active: bool


class Rules:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, *, include_off: bool = False) -> Sequence[Rule]:
        """This project's rules and the global ones, the strongest first."""
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return [rule for rule in _visible(db, family) if rule.active or include_off]

    def get(self, ref: str) -> Rule:
        wanted = RefKind.RULE.ref(RefKind.RULE.number(ref))
        for rule in self.list(include_off=True):
            if rule.ref == wanted:
                return rule
        raise NotFoundError(
            f"This project has no rule {ref}. `waypost rules list --all` lists them."
        )

    def add(
        self,
        text: str,
        *,
        scope: Scope = Scope.PROJECT,
        session: str = "",
        priority: int = 0,
        mode: Mode = Mode.AUGMENT,
        trigger: Trigger = NO_TRIGGER,
        reason: str = "",
    ) -> Operation:
        """The new rule's ref is the operation's first. Naming a `session` makes that its scope."""
        workspace, family = self._workspace, self._workspace.family
        _check(scope, session, priority)
        row = RuleRow(
            project_id=workspace.project_id,
            text=workspace.statement(text, "rule"),
            scope=(Scope.SESSION if session else scope).value,
            priority=priority,
            mode=mode.value,
        ).sqlmodel_update(trigger.stored(workspace.redactor))
        with workspace.operation("add rule", reason) as op:
            if session:
                from waypost.events.stream import session_name

                row.session = session_name(op.db, workspace.redactor.name(session), family)
            _refuse_repeat(op, row, family)
            op.add(row)
            _announce(workspace, op, EventType.RULE_ON)
        return op.result

    def off(self, ref: str, reason: str = "") -> Operation:
        return self._switch(ref, "rule off", reason, False)

    def on(self, ref: str, reason: str = "") -> Operation:
        return self._switch(ref, "rule on", reason, True)

    def reword(self, ref: str, text: str, reason: str = "") -> Operation:
        number, wording = (
            RefKind.RULE.number(self.get(ref).ref),
            self._workspace.statement(text, "rule"),
        )
        with self._workspace.operation("edit", reason) as op:
            op.edit(RuleRow, number).text = wording
        return op.result

    def _switch(self, ref: str, action: str, reason: str, active: bool) -> Operation:
        rule = self.get(ref)
        if rule.active is active:
            raise RefusedError(f"{rule.ref} is already {'on' if active else 'off'}.")
        with self._workspace.operation(action, reason) as op:
            op.edit(RuleRow, RefKind.RULE.number(ref)).active = active
            _announce(self._workspace, op, EventType.RULE_ON if active else EventType.RULE_OFF)
        return op.result


def rules_in_force(db: Session, family: Sequence[int]) -> list[Rule]:
    return [rule for rule in _visible(db, family) if rule.active]


def _visible(db: Session, family: Sequence[int]) -> list[Rule]:
    ours = or_(col(RuleRow.project_id).in_(family), RuleRow.scope == Scope.GLOBAL.value)
    rules = [_rule(row) for row in db.exec(select(RuleRow).where(ours).order_by(col(RuleRow.id)))]
    return sorted(rules, key=_strength, reverse=True)


def _strength(rule: Rule) -> tuple[int, int, int]:
    """Priority decides; then the harder mode; then the narrower scope."""
    return rule.priority, list(Mode).index(rule.mode), list(Scope).index(rule.scope)


def _rule(row: RuleRow) -> Rule:
    trigger = Trigger(row.tool, row.path, row.command)
    scope, mode = Scope(row.scope), Mode(row.mode)
    return Rule(row.ref, row.text, scope, row.session, row.priority, mode, trigger, row.active)


def _check(scope: Scope, session: str, priority: int) -> None:
    if scope is Scope.SESSION and not session:
        raise InputError("A rule for one session needs that session. Name it with --session.")
    if scope is Scope.GLOBAL and session:
        raise InputError("A rule is either global or for one session. Choose one of the two.")
    if abs(priority) > MOST_PRIORITY:
        raise InputError(f"A priority lies between -{MOST_PRIORITY} and {MOST_PRIORITY}.")


def _refuse_repeat(op: OpenOperation, row: RuleRow, family: Sequence[int]) -> None:
    new = _rule(row)
    for old in rules_in_force(op.db, family):
        if vars(old) | {"ref": ""} == vars(new) | {"ref": ""}:
            raise RefusedError(f"That is already a rule: {old.ref}. Nothing was added.")


_LEAD_IN = {Mode.AUGMENT: "", Mode.OVERRIDE: "Overrides other guidance: ", Mode.BLOCK: "Enforced: "}


def rule_in_words(rule: Rule) -> str:
    when = f" (when {rule.trigger})" if rule.trigger else ""
    # With no trigger there is no call to deny, and all that is left of blocking is overriding.
    mode = Mode.OVERRIDE if rule.mode is Mode.BLOCK and not rule.trigger else rule.mode
    return f"{_LEAD_IN[mode]}{rule.text}{when}"


def _announce(workspace: Workspace, op: OpenOperation, kind: EventType) -> None:
    from waypost.events.journal import announce  # reading rules needs no recorder

    announce(workspace, op, kind)
