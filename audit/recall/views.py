from dataclasses import asdict
from datetime import datetime
from typing import Any, get_args

import msgspec
from django.core import signing
from drf_spectacular.utils import extend_schema
from msgspec.structs import replace
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from audit.recall.search import MAX_NAMES, Progress, Reason, Search
from audit.recall.subjects import GateRule, LanguageModel, ModelVersion, RuleFileVersions, Subject, TableRule
from cases.models import Case
from cases.search import CaseFilter, find_cases
from cases.states import STATES, state_of_row, suspended_definitions
from kirto import workspaces
from kirto.api.fields import ExactText, Shape, ValueField
from kirto.api.fields import Version as VersionNumber
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried
from kirto.engine import Reference
from kirto.engine.documents import Kind
from modeler.models import Version
from modeler.pinning import offered_versions


class RecallQuery(TypedRequest):
    kind: Kind | None = None
    key: ExactText | None = field(default=None, help_text="With `kind`: the id of a published model.")
    version: VersionNumber | None = field(default=None, help_text="Without it, every version.")
    hash: str | None = field(default=None, max_length=64, help_text="Only the versions with this content.")
    rule: int | None = field(default=None, min_value=1, help_text="Of a decision's table, counted from 1.")
    model: ExactText | None = field(default=None, help_text="The name of a language model.")
    gate_rule: ExactText | None = field(default=None, help_text="The name of an access rule or a guardrail.")
    since: datetime | None = None
    until: datetime | None = field(default=None, help_text="The first moment after the period.")
    definition: ExactText | None = field(default=None, help_text="Only the cases of this process or case.")
    state: str | None = field(default=None, choices=STATES)
    sum: str = field(default="amount", max_length=200, help_text="A variable, or a path such as order.total.")
    currency: str | None = field(
        default=None, max_length=200, help_text="The variable that has the currency."
    )
    cursor: str | None = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.key, self.model, self.gate_rule)) != 1:
            raise Problem(400, "Expected exactly one of key, model and gate_rule.")
        if (self.kind is None) != (self.key is None) or ((self.version or self.hash) and not self.key):
            raise Problem(400, "A published model is named by kind and key, and optionally a version.")
        if self.rule and self.kind != "decision":
            raise Problem(400, "Only a decision has rules, so rule needs kind=decision.")
        if self.since and self.until and self.until <= self.since:
            raise Problem(400, "The period ends before it begins.")


class SearchedCaseSerializer(Shape):
    id = serializers.UUIDField()
    business_key = serializers.CharField(allow_null=True)
    name = serializers.CharField()
    status = serializers.CharField()
    state = serializers.CharField()


class RecalledCaseSerializer(SearchedCaseSerializer):
    at = serializers.DateTimeField(help_text="When it was first touched in the period.")
    link = serializers.IntegerField(allow_null=True, help_text="The link of its record that shows it.")
    version = serializers.IntegerField(allow_null=True, help_text="Of the model that was asked about.")
    amount = ValueField(allow_null=True)
    currency = serializers.CharField(allow_null=True)


class UnreadCaseSerializer(SearchedCaseSerializer):
    reason = serializers.ChoiceField(get_args(Reason))


class RecallTotalSerializer(Shape):
    currency = serializers.CharField(allow_null=True)
    cases = serializers.IntegerField()
    sum = ValueField()


class RecallSummarySerializer(Shape):
    candidates = serializers.IntegerField(help_text="The cases that were running at some time in the period.")
    searched = serializers.IntegerField()
    cases = serializers.IntegerField(help_text="Those that it touched.")
    totals = RecallTotalSerializer(many=True)
    without_amount = serializers.IntegerField(help_text="Touched, with no number in the variable.")
    unread = serializers.IntegerField(help_text="They may have been touched, and are in no other figure.")


class RecalledFileSerializer(Shape):
    model = serializers.IntegerField()
    version = serializers.IntegerField()
    hash = serializers.CharField()
    only = serializers.BooleanField(help_text="Whether no version with other content is asked about.")


class RecallSerializer(Shape):
    file = RecalledFileSerializer(allow_null=True, help_text="The newest version that is asked about.")
    results = RecalledCaseSerializer(many=True)
    unread = UnreadCaseSerializer(many=True)
    numbers = serializers.ListField(child=serializers.CharField(), help_text="What else could be summed.")
    summary = RecallSummarySerializer(help_text="Of this page and those before it.")
    next = serializers.CharField(allow_null=True)


def _versions(asked: RecallQuery) -> list[Version]:
    """Those that are asked about, oldest first."""
    if not (asked.kind and asked.key):
        return []
    reference = Reference(asked.kind, asked.key)
    rows = Version.objects.filter(kind=asked.kind, key=asked.key)
    rows = rows if rows.exists() else offered_versions(reference)
    rows = rows.filter(number=asked.version) if asked.version else rows
    rows = rows.filter(source=asked.hash) if asked.hash else rows
    if not (found := list(rows.select_related("deployment").order_by("number"))):
        at = " in that version" if asked.version or asked.hash else ""
        raise Problem(404, f"No {reference} has been published{at}.")
    return found


def _subject(asked: RecallQuery, versions: list[Version]) -> Subject:
    if not versions:
        return LanguageModel(asked.model) if asked.model else GateRule(asked.gate_rule or "")
    if asked.kind == "gate":
        return RuleFileVersions([row.pin for row in versions])
    pins = {
        replace(beside.pin, workspace=None if _is_own(row) else row.workspace): row.number
        for row in versions
        for beside in row.published_with()
    }
    reference = versions[0].pin.reference
    return TableRule(reference, pins, asked.rule) if asked.rule else ModelVersion(reference, pins)


def _is_own(version: Version) -> bool:
    return version.workspace == workspaces.current()


def _file(versions: list[Version]) -> dict[str, Any] | None:
    if not (versions and _is_own(last := versions[-1])):
        return None
    only = all(each.source_id == last.source_id for each in versions)
    return {"model": last.draft_id, "version": last.number, "hash": last.source_id, "only": only}


def _signer(asked: RecallQuery) -> signing.Signer:
    """A cursor carries the sums so far, so it is good only for the question that they answer."""
    return signing.Signer(salt=f"recall {workspaces.current()} {asdict(asked) | {'cursor': None}}")


def _progress(asked: RecallQuery) -> Progress:
    try:
        return msgspec.convert(_signer(asked).unsign_object(asked.cursor) if asked.cursor else {}, Progress)
    except signing.BadSignature:
        raise Problem(400, "The cursor is not one that this recall gave out.") from None


class RecallView(APIView):
    abilities = {"GET": Ability.READ_ALL_CASES}

    @extend_schema(
        summary="The cases that a version, a rule or a model touched",
        parameters=[RecallQuery.serializer],
        responses=RecallSerializer,
    )
    def get(self, request: Request) -> Response:
        """Follow `next` to the end, also past empty pages. The last page's `summary` is that of them all."""
        # A misspelt filter would widen the list that a bulk action then takes.
        asked = queried(RecallQuery, request.query_params)
        among = find_cases(Case.objects.all(), CaseFilter(definition=asked.definition, state=asked.state))
        versions = _versions(asked)
        search = Search(_subject(asked, versions), among, asked.since, asked.until, asked.sum, asked.currency)
        progress = _progress(asked)
        page = search.next_page(progress)
        suspended = suspended_definitions()

        def row(case: Case) -> dict[str, Any]:
            named = {name: getattr(case, name) for name in ("id", "business_key", "name", "status")}
            return named | {"state": state_of_row(case, suspended)}

        cursor = _signer(asked).sign_object(msgspec.to_builtins(progress), compress=True)
        summary = msgspec.structs.asdict(progress) | {"candidates": search.candidates.count()}
        del summary["after"]
        return Response(
            {
                "file": _file(versions),
                "results": [
                    row(each.case) | each.touch._asdict() | {"amount": each.amount, "currency": each.currency}
                    for each in page.results
                ],
                "unread": [row(case) | {"reason": reason} for case, reason in page.unread],
                "numbers": sorted(page.numbers)[:MAX_NAMES],
                "summary": summary,
                "next": replace_query_param(request.build_absolute_uri(), "cursor", cursor)
                if page.more
                else None,
            }
        )
