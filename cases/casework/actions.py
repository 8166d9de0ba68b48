"""A case worker's actions. Each is authorised and taken under one lock of the case."""

from collections.abc import Mapping
from typing import Literal
from uuid import UUID

from django.utils import timezone

from cases.casework.permissions import bar_to_planning, bar_to_setting, bar_to_transition, kept_from
from cases.guards.barred import vetted
from cases.stepping.transaction import CaseTransaction, case_transaction
from kirto.accounts.models import User
from kirto.api.fields import AnyValue, Variables
from kirto.api.requests import TypedRequest, field
from kirto.engine import Refused
from kirto.engine.cmmn.casework import BY_HAND
from kirto.engine.cmmn.inputs import ChangeCaseFile, PlanItem, TransitionPlanItem, open_instance
from kirto.engine.cmmn.plan import item_of, model_of
from kirto.engine.errors import Forbidden
from kirto.engine.guards import presets
from kirto.engine.inputs import Input
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value


class _Reasoned(TypedRequest):
    reason: str = field(default="", allow_blank=True, max_length=2000)


class PlanTransition(_Reasoned):
    transition: str = field(choices=list(BY_HAND))
    variables: Variables = field(default_factory=dict)


class Planning(_Reasoned):
    item: str
    arguments: Variables = field(default_factory=dict)


class CaseFileChange(_Reasoned):
    item: str
    operation: Literal["create", "update", "replace", "delete"]
    value: AnyValue = field(default=None, allow_null=True)


def _view(tx: CaseTransaction) -> Step:
    if tx.state.status != "running":
        raise Refused(f"the case has already ended as {tx.state.status}")
    if reason := tx.stop_reason():
        raise Refused(f"the plan cannot be changed while {reason}")
    return Step(tx.state, tx.case.models, timezone.now())


def _take(tx: CaseTransaction, input: Input) -> None:
    for each in vetted(input, tx.case):
        tx.take(each)


def _refuse_presets(
    user: User, step: Step, node: Node, given: Mapping[str, Value], before: Mapping[str, Value]
) -> None:
    found = presets.changed(kept_from(user, step, node), given, before)
    presets.refuse(found, "so only an operator may set it by hand")


def make_transition(id: UUID, user: User, node: int, asked: PlanTransition) -> None:
    with case_transaction(id) as tx:
        step = _view(tx)
        instance = open_instance(step, node)
        bar = bar_to_transition(user, item_of(step, instance), asked.transition)
        if bar := bar or bar_to_setting(user, asked.variables, step.variables(instance)):
            raise Forbidden(bar)
        _refuse_presets(user, step, instance, asked.variables, step.variables(instance))
        _take(
            tx,
            TransitionPlanItem(
                node, asked.transition, asked.variables, at=step.now, by=user.username, why=asked.reason
            ),
        )


def plan_item(id: UUID, user: User, node: int, asked: Planning) -> None:
    with case_transaction(id) as tx:
        step = _view(tx)
        owner = open_instance(step, node)
        for choice in model_of(step, owner).tables.get(item_of(step, owner).definition, ()):
            if choice.id == asked.item and (bar := bar_to_planning(user, choice)):
                raise Forbidden(bar)
        _refuse_presets(user, step, owner, {"arguments": asked.arguments} if asked.arguments else {}, {})
        tx.take(PlanItem(node, asked.item, asked.arguments, at=step.now, by=user.username, why=asked.reason))


def change_file(id: UUID, user: User, node: int, asked: CaseFileChange) -> None:
    with case_transaction(id) as tx:
        step = _view(tx)
        change = ChangeCaseFile(
            node, asked.item, asked.operation, asked.value, at=step.now, by=user.username, why=asked.reason
        )
        root = open_instance(step, node)
        _refuse_presets(user, step, root, change.variables_after(step), step.variables(root))
        _take(tx, change)
