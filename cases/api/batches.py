"""Actions in bulk, and their progress."""

from uuid import UUID

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api.actions import check_needs
from cases.models import Batch, BatchItem, Case, Incident
from cases.operations import batches
from cases.operations.actions import ACTIONS, OperatorAction
from cases.search import CaseFilter, IncidentFilter, find_cases, open_incidents
from kirto.accounts.authentication import caller
from kirto.api.paging import CursorPage
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated

SELECTORS = ("cases", "incidents", "cases_where", "incidents_where")


class BatchOrder(OperatorAction):
    action: str = field(choices=list(ACTIONS))
    cases: list[UUID] | None = field(default=None, max_length=10_000)
    incidents: list[UUID] | None = field(default=None, max_length=10_000)
    cases_where: CaseFilter | None = field(default=None, help_text="Every running case that matches.")
    incidents_where: IncidentFilter | None = field(
        default=None, help_text="Every open incident that matches."
    )


class BatchSerializer(serializers.ModelSerializer[Batch]):
    total = serializers.IntegerField()
    done = serializers.IntegerField()
    refused = serializers.IntegerField()
    under_way = serializers.IntegerField(help_text="Of those done: tried again, with no outcome yet.")
    failed_again = serializers.IntegerField(help_text="Of those done: tried again, and an incident again.")

    class Meta:
        model = Batch
        read_only_fields = ("id", "action", "by", "why", "created_at", "finished_at")
        fields = (*read_only_fields, "total", "done", "refused", "under_way", "failed_again")


class BatchItemSerializer(serializers.ModelSerializer[BatchItem]):
    business_key = serializers.CharField(allow_null=True)

    class Meta:
        model = BatchItem
        read_only_fields = ("case", "status", "detail", "outcome")
        fields = (*read_only_fields, "business_key")


class BatchItemFilter(TypedRequest):
    status: str | None = field(default=None, choices=BatchItem.STATUSES)
    outcome: str | None = field(default=None, choices=BatchItem.OUTCOMES)


def _with_progress() -> QuerySet[Batch]:
    return Batch.objects.annotate(
        total=Count("items"),
        done=Count("items", filter=Q(items__status="done")),
        refused=Count("items", filter=Q(items__status="refused")),
        under_way=Count("items", filter=Q(items__outcome="under way")),
        failed_again=Count("items", filter=Q(items__outcome="failed again")),
    )


def _check_selection(order: BatchOrder) -> None:
    if len(order.given().keys() & SELECTORS) != 1:
        raise Problem(400, f"Expected exactly one of {', '.join(SELECTORS)}.")
    for selector, where in (("cases_where", order.cases_where), ("incidents_where", order.incidents_where)):
        # An empty filter would select everything.
        if where is not None and not where.given():
            known = ", ".join(where.serializer().fields)
            raise Problem(400, f"'{selector}' needs at least one of {known}.")


def _targets(order: BatchOrder) -> list[tuple[UUID, int | None]]:
    limit = batches.MAX_ITEMS + 1
    if order.cases is not None:
        return [(id, None) for id in dict.fromkeys(order.cases)]
    if order.cases_where is not None:
        cases = find_cases(Case.objects.filter(status="running"), order.cases_where).order_by("started_at")
        return [(id, None) for id in cases.values_list("id", flat=True)[:limit]]
    if not ACTIONS[order.action].on_incidents:
        raise Problem(400, f"The action '{order.action}' applies to cases, not to incidents.")
    if order.incidents_where is not None:
        incidents = open_incidents(order.incidents_where)
    else:
        incidents = Incident.objects.filter(id__in=order.incidents or ())
    found = incidents.order_by("raised_at").values_list("case", "number")[:limit]
    # A case with several of the incidents is cancelled once.
    return list(dict(found).items() if order.action == "cancel" else found)


class Batches(generics.ListAPIView[Batch]):
    abilities = {"GET": Ability.READ_BATCHES, "POST": Ability.OPERATE_CASES}
    serializer_class = BatchSerializer
    pagination_class = CursorPage
    ordering = "-created_at"

    def get_queryset(self) -> QuerySet[Batch]:
        return _with_progress()

    @extend_schema(request=BatchOrder.serializer, responses={202: BatchSerializer})
    def post(self, request: Request) -> Response:
        order = validated(BatchOrder, request.data)
        check_needs(order.action, order)
        _check_selection(order)
        targets = _targets(order)
        if not 0 < len(targets) <= batches.MAX_ITEMS:
            found = "more" if targets else "none"
            raise Problem(
                400, f"A batch takes 1 to {batches.MAX_ITEMS:,} cases or incidents; {found} matched."
            )
        batch = batches.create(order.action, targets, order, caller(request).username)
        return Response(BatchSerializer(_with_progress().get(id=batch.id)).data, 202)


class OneBatch(generics.RetrieveAPIView[Batch]):
    abilities = {"GET": Ability.READ_BATCHES}
    serializer_class = BatchSerializer
    lookup_field = "id"

    def get_queryset(self) -> QuerySet[Batch]:
        return _with_progress()


@extend_schema(parameters=[BatchItemFilter.serializer])
class BatchItems(generics.ListAPIView[BatchItem]):
    abilities = {"GET": Ability.READ_BATCHES}
    serializer_class = BatchItemSerializer
    pagination_class = CursorPage
    ordering = "id"

    def get_queryset(self) -> QuerySet[BatchItem]:
        batch = Batch.objects.get(id=self.kwargs["id"])
        where = queried(BatchItemFilter, self.request.query_params)
        key = Case.objects.filter(id=OuterRef("case")).values("business_key")
        given = {name: value for name in ("status", "outcome") if (value := getattr(where, name))}
        return batch.items.filter(**given).annotate(business_key=Subquery(key))
