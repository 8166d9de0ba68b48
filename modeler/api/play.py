"""Playing a draft, and its saved scenarios."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import notices
from kirto.accounts.authentication import caller
from kirto.api.fields import Variables
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine.models import definition_of
from kirto.engine.scenarios import ScenarioError, StepFailed, parse
from kirto.engine.values import plain
from modeler import playing, saved_scenarios
from modeler.answering import AnsweredPlay
from modeler.api.drafts import draft_at
from modeler.proposals import lost_scenarios

MAX_STEPS = 500


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ScenarioError, StepFailed) as error:
        raise Problem(400, f"{str(error)[:1].upper()}{str(error)[1:]}.") from error


class Play(TypedRequest):
    variables: Variables = field(default_factory=dict)
    steps: list[Variables] = field(default_factory=list, max_length=MAX_STEPS)
    by: str = field(default="", allow_blank=True, max_length=200, help_text="Who starts it.")
    scripted: int | None = field(
        default=None,
        min_value=0,
        help_text="If the run began as a scenario, how many of the steps are its own. No form checks those.",
    )


class PlayView(APIView):
    abilities = {"GET": Ability.READ_MODELS, "POST": Ability.TRY_MODELS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """The draft's start form, if it has one."""
        draft = draft_at(id)
        with _explained():
            library, start = playing.library_of(draft), playing.start_of(draft)
        pin = library.latest.get(start)
        keys = [each.form for each in definition_of(pin, library.source).starts] if pin else []
        forms = [pin for pin in library.latest.values() if pin.kind == "form" and pin.key in keys]
        return Response({"form": plain(definition_of(forms[0], library.source).model) if forms else None})

    @extend_schema(request=Play.serializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, id: int) -> Response:
        """Run the draft through these scenario steps. Nothing is stored and nothing is called."""
        draft, asked = draft_at(id), validated(Play, request.data)
        with _explained():
            library, start = playing.library_of(draft), playing.start_of(draft).key
            play = AnsweredPlay(library, start, asked.variables, asked.scripted, by=asked.by)
            for step in asked.steps:
                play.do(step)
        return Response(playing.view(play))


class NewScenario(Play):
    name: str = field(max_length=200)
    text: str | None = field(
        default=None, max_length=1_000_000, help_text="A scenario file, in place of a run."
    )


class ScenariosView(APIView):
    abilities = {"GET": Ability.READ_MODELS, "POST": Ability.EDIT_MODELS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """Run the model's scenarios on its draft, and list the elements that none of them reaches."""
        with _explained():
            return Response(saved_scenarios.coverage(draft_at(id)))

    @extend_schema(request=NewScenario.serializer, responses={201: OpenApiTypes.OBJECT})
    def post(self, request: Request, id: int) -> Response:
        draft, new = draft_at(id), validated(NewScenario, request.data)
        with _explained():
            library, start = playing.library_of(draft), playing.start_of(draft).key
            text = new.text or saved_scenarios.write(
                new.name, library, start, new.variables, new.steps, new.by, new.scripted
            )
            parse(text)
        saved = draft.scenarios.create(name=new.name, text=text)
        notices.announce("scenarios")
        return Response({"id": saved.id, "name": saved.name, "text": text}, 201)


class ScenarioView(APIView):
    abilities = {"DELETE": Ability.EDIT_MODELS}

    @extend_schema(responses={204: None})
    @transaction.atomic
    def delete(self, request: Request, id: int, scenario: int) -> Response:
        draft_at(id).scenarios.get(id=scenario).delete()
        lost_scenarios.note(id, caller(request).username)
        notices.announce("scenarios")
        return Response(status=204)
