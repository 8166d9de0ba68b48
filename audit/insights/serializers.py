from typing import Annotated, Any
from zoneinfo import ZoneInfo

from rest_framework.serializers import (
    BooleanField,
    CharField,
    DateTimeField,
    FloatField,
    IntegerField,
    Serializer,
)

from kirto.api.fields import Version, ZoneField
from kirto.api.requests import TypedRequest, field


class PeriodQuery(TypedRequest):
    days: int = field(default=30, min_value=1, max_value=3660)
    version: Version | None = None
    zone: Annotated[ZoneInfo, ZoneField] = field(
        default=ZoneInfo("UTC"), max_length=64, help_text="The time zone in which days begin."
    )


class PathsQuery(PeriodQuery):
    rank: str = field(
        default="count", choices=("count", "time", "cost"), help_text="The highest comes first."
    )


class ActivitySerializer(Serializer[Any]):
    definition = CharField()
    kind = CharField()
    name = CharField()
    latest = IntegerField(help_text="The highest version that a case runs on.")
    started = IntegerField()
    running = IntegerField()
    incidents = IntegerField(source="stuck", help_text="Cases that have one. They do not count as running.")


class VolumeStepSerializer(Serializer[Any]):
    at = DateTimeField()
    started = IntegerField()
    completed = IntegerField()
    running = IntegerField()
    incident = IntegerField()
    suspended = IntegerField()
    failed = IntegerField(help_text="Plans only.")
    rejected = IntegerField(help_text="Plans only.")
    mean = FloatField(allow_null=True, help_text="Seconds from start to completion.")
    longest = FloatField(allow_null=True)


class VolumeSerializer(Serializer[Any]):
    unit = CharField()
    steps = VolumeStepSerializer(many=True)
    started = IntegerField()
    completed = IntegerField()
    running = IntegerField()
    incident = IntegerField()
    suspended = IntegerField()
    failed = IntegerField(help_text="Plans only.")
    rejected = IntegerField(help_text="Plans only.")
    mean = FloatField(allow_null=True)


class ElementHeatSerializer(Serializer[Any]):
    element = CharField()
    name = CharField()
    holds = BooleanField(help_text="Whether other elements lie inside it.")
    cases = IntegerField()
    visits = IntegerField()
    seconds = FloatField(allow_null=True, help_text="The mean length of a finished visit.")


class HeatSerializer(Serializer[Any]):
    kind = CharField()
    version = IntegerField(help_text="The version whose diagram this is.")
    xml = CharField()
    sampled = IntegerField(help_text="How many of the period's cases it counts: all, unless `counting`.")
    counting = BooleanField(help_text="Some cases are still being read in the background. Ask again.")
    elements = ElementHeatSerializer(many=True)


class PathStepSerializer(Serializer[Any]):
    id = CharField()
    name = CharField()


class TakenPathSerializer(Serializer[Any]):
    steps = PathStepSerializer(many=True)
    longer = BooleanField(help_text="It has more steps than these.")
    status = CharField(help_text="How its cases ended.")
    cases = IntegerField()
    unattended = IntegerField(help_text="Those that needed no person.")
    seconds = FloatField(help_text="The mean time from start to end.")
    cost = FloatField(allow_null=True, help_text="The mean for a case. Null if Gate priced no call.")
    row = CharField(help_text="With the definition and the version, this parameter lists its cases.")


class TakenPathsSerializer(Serializer[Any]):
    counting = BooleanField(help_text="Some cases are still being read in the background. Ask again.")
    ended = IntegerField()
    finished = IntegerField(help_text="The ended cases that were not cancelled and did not fail.")
    unattended = IntegerField(help_text="The finished cases that needed no person.")
    distinct = IntegerField(help_text="How many paths there are, of which only the first are given.")
    currency = CharField()
    paths = TakenPathSerializer(many=True)


class IncidentStepSerializer(Serializer[Any]):
    at = DateTimeField()
    raised = IntegerField()
    open = IntegerField()


class IncidentTallySerializer(Serializer[Any]):
    code = CharField()
    element = CharField()
    raised = IntegerField()
    open = IntegerField()


class IncidentFiguresSerializer(Serializer[Any]):
    unit = CharField()
    steps = IncidentStepSerializer(many=True)
    causes = IncidentTallySerializer(many=True)


class WaitingWorkSerializer(Serializer[Any]):
    element = CharField()
    name = CharField(source="label")
    open = IntegerField()
    overdue = IntegerField()
    oldest = DateTimeField()


class AgentTokensSerializer(Serializer[Any]):
    agent = CharField()
    turns = IntegerField()
    input = IntegerField()
    output = IntegerField()


class CostPartSerializer(Serializer[Any]):
    hop = CharField()
    name = CharField(help_text="The model, the tool or the path.")
    calls = IntegerField()
    cost = FloatField()


class CostSerializer(Serializer[Any]):
    currency = CharField()
    total = FloatField(allow_null=True, help_text="Null if Gate priced no call of these cases.")
    parts = CostPartSerializer(many=True)
    unpriced_turns = IntegerField(help_text="Model turns that went past Gate or have no price.")


class VerdictTallySerializer(Serializer[Any]):
    name = CharField()
    purpose = CharField(
        help_text="With `task`, a no may agree with the agent. The others judge its own call."
    )
    decided = IntegerField()
    rejected = IntegerField()


class NamedElementSerializer(Serializer[Any]):
    id = CharField()
    name = CharField()
    waits = BooleanField(help_text="Whether a case can wait here.")
    enterable = BooleanField(help_text="Whether an operator can move a case here.")


class SideSerializer(Serializer[Any]):
    started = IntegerField()
    completed = IntegerField()
    running = IntegerField()
    mean = FloatField(allow_null=True, help_text="Seconds from start to completion.")
    with_incidents = IntegerField(help_text="Cases that have had one.")
    with_tasks = IntegerField(help_text="Cases that have needed a person.")
    decided = IntegerField(help_text="Approvals that were answered.")
    rejected = IntegerField()
    tokens = IntegerField()
    cost = CostSerializer()


class SidesSerializer(Serializer[Any]):
    live = SideSerializer(help_text="The cases that were drawn for what was live.")
    tried = SideSerializer(help_text="Those that were drawn for the share's versions.")
