"""An operator's action on one case or one incident, and the dry run of a migration."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.api.cases import CaseSerializer, shown
from cases.models import Case, Incident
from cases.operations import actions
from cases.operations.actions import OperatorAction
from cases.operations.batches import REFUSALS
from cases.refusals import refusals
from cases.stepping.transaction import case_transaction, load
from kirto.accounts.authentication import caller
from kirto.api.fields import ExactText, Shape, Version
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from modeler.pinning import pins_for

MAX_PREVIEWED = 200


def check_needs(action: str, asked: OperatorAction) -> None:
    for name in actions.ACTIONS[action].needs:
        if name not in asked.given():
            raise Problem(400, f"The action '{action}' needs the field '{name}'.")


class ActOnCase(APIView):
    abilities = {"POST": Ability.OPERATE_CASES}
    verb = ""

    @extend_schema(request=OperatorAction.serializer, responses=CaseSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        body = validated(OperatorAction, request.data)
        check_needs(self.verb, body)
        case, incident = self.target(id)
        with refusals(), case_transaction(case) as tx:
            asked = actions.Request(tx, body, caller(request).username, incident)
            actions.ACTIONS[self.verb].run(asked)
        return Response(shown(Case.objects.get(id=case), caller(request)))

    def target(self, id: UUID) -> tuple[UUID, int | None]:
        return id, None


class ActOnIncident(ActOnCase):
    def target(self, id: UUID) -> tuple[UUID, int | None]:
        incident = Incident.objects.filter(id=id).first()
        if incident is None:
            raise Problem(404, f"There is no incident {id}.")
        if incident.resolved_at:
            raise Problem(409, "The incident has already been resolved.")
        return incident.case_id, incident.number


class MigrationQuestion(TypedRequest):
    definition: ExactText
    from_version: Version | None = None
    version: Version | None = None
    mapping: dict[str, ExactText] = field(default_factory=dict)
    cases: list[UUID] | None = field(default=None, max_length=MAX_PREVIEWED)
    after: UUID | None = field(default=None, help_text="The `next` of the answer before.")


class MigrationVerdict(Shape):
    case = serializers.UUIDField()
    business_key = serializers.CharField(allow_null=True)
    version = serializers.IntegerField()
    can_move = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())


class MigrationPreview(Shape):
    version = serializers.IntegerField()
    total = serializers.IntegerField()
    mapping = serializers.DictField(child=serializers.CharField())
    results = MigrationVerdict(many=True)
    next = serializers.UUIDField(allow_null=True)


class PreviewMigration(APIView):
    abilities = {"POST": Ability.OPERATE_CASES}

    @extend_schema(request=MigrationQuestion.serializer, responses=MigrationPreview)
    def post(self, request: Request) -> Response:
        """A dry run on the running cases of older versions, or on those that are named."""
        body = validated(MigrationQuestion, request.data)
        with refusals():
            definition, pins = pins_for(body.definition, None, body.version, retired=True)
        version = next(pin.version for pin in pins if pin.reference == definition)
        cases = Case.objects.filter(definition=definition.key, kind=definition.kind, status="running")
        if body.cases is not None:
            cases = cases.filter(id__in=body.cases)
        elif body.from_version is not None:
            cases = cases.filter(version=body.from_version)
        else:
            cases = cases.filter(version__lt=version)
        rest = cases.filter(id__gt=body.after) if body.after is not None else cases
        rows = list(rest.order_by("id")[: MAX_PREVIEWED + 1])
        mapping: dict[str, str] = {}
        verdicts = []
        for row in rows[:MAX_PREVIEWED]:
            try:
                plan = actions.plan_migration(load(row.id), version, body.mapping)
                mapping |= plan.mapping
                problems = list(plan.problems)
            except REFUSALS as error:
                problems = [str(error)]
            facts = {"case": row.id, "business_key": row.business_key, "version": row.version}
            verdicts.append({**facts, "can_move": not problems, "problems": problems})
        following = rows[MAX_PREVIEWED - 1].id if len(rows) > MAX_PREVIEWED else None
        return Response(
            {
                "version": version,
                "total": cases.count(),
                "mapping": mapping,
                "results": verdicts,
                "next": following,
            }
        )
