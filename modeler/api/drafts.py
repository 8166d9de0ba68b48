"""The library of drafts: creating, importing, saving, and publishing them."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Subquery
from django.http import HttpResponse
from django.utils.text import slugify
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts import notices
from kirto.accounts.authentication import caller
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, validated
from kirto.engine import read_document
from kirto.engine.documents import MAX_FILE_BYTES, Unreadable
from modeler import drafting, identity
from modeler.api.conversions import converted
from modeler.api.deployments import (
    ModelProblemSerializer,
    Upload,
    VersionSerializer,
)
from modeler.checking import FileProblem, check
from modeler.decisions.grid import SheetError, read_grid
from modeler.files import SUFFIXES, ModelFile, as_utf8
from modeler.models import ONLY_TRIED, Draft, Version
from modeler.pinning import source
from modeler.proposals import history
from modeler.spreadsheet_import.drawing import draw
from modeler.spreadsheet_import.reading import TEMPLATE, read_steps


def drafts() -> QuerySet[Draft]:
    own = Version.objects.filter(draft=OuterRef("pk")).exclude(kind="namespace").exclude(ONLY_TRIED)
    later = Version.objects.filter(draft=OuterRef("draft"), deployment__gt=OuterRef("deployment"))
    live = Version.objects.filter(kind=OuterRef("kind"), key=OuterRef("key"), latest=True)
    ended = own.filter(~Exists(later.exclude(kind="namespace").exclude(ONLY_TRIED)), latest=False)
    still_live = Prefetch("versions", Version.objects.filter(latest=True).order_by("id"), "live_versions")
    return Draft.objects.prefetch_related(still_live).annotate(
        version=Subquery(own.order_by("-deployment", "id").values("number")[:1]),
        replaced=Exists(ended.filter(Exists(live))),
        retired=Exists(ended.filter(~Exists(live))) & ~Exists(own.filter(latest=True)),
    )


def draft_at(id: int) -> Draft:
    draft = drafts().filter(id=id).first()
    if draft is None:
        raise Problem(404, f"There is no model {id}.")
    return draft


class LiveSerializer(serializers.ModelSerializer[Version]):
    version = serializers.IntegerField(source="number")

    class Meta:
        model = Version
        fields = ["kind", "key", "name", "version"]


class ModelSummarySerializer(serializers.ModelSerializer[Draft]):
    type = serializers.ChoiceField(list(SUFFIXES))
    defines = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))
    version = serializers.IntegerField(allow_null=True)
    changed = serializers.SerializerMethodField(help_text="Whether it differs from what is published.")
    replaced = serializers.BooleanField(help_text="Whether another file has taken an id that it published.")
    retired = serializers.BooleanField(help_text="Whether all that it published has been retired.")
    live = LiveSerializer(many=True, source="live_versions", help_text="What new cases get from it.")

    class Meta:
        model = Draft
        fields = [
            "id",
            "type",
            "name",
            "filename",
            "defines",
            "version",
            "changed",
            "replaced",
            "retired",
            "live",
            "revision",
            "updated_by",
            "updated_at",
        ]

    def get_changed(self, draft: Draft) -> bool:
        return draft.digest != draft.published_digest


class CheckedModelSerializer(ModelSummarySerializer):
    problems = ModelProblemSerializer(many=True)
    unchecked = serializers.ListField(child=serializers.CharField(), help_text="What could not be checked.")
    companions = ModelSummarySerializer(
        many=True, help_text="Unpublished drafts that would be published with it."
    )
    others_changed = serializers.BooleanField(
        help_text="Whether a model that it uses has unpublished changes."
    )

    class Meta(ModelSummarySerializer.Meta):
        fields = [
            *ModelSummarySerializer.Meta.fields,
            "problems",
            "unchecked",
            "companions",
            "others_changed",
        ]


class OpenModelSerializer(CheckedModelSerializer):
    content = serializers.CharField()

    class Meta(CheckedModelSerializer.Meta):
        fields = [*CheckedModelSerializer.Meta.fields, "content"]


def summary(draft: Draft) -> dict[str, Any]:
    return dict(ModelSummarySerializer(draft_at(draft.id)).data)


def files_of(draft: Draft) -> list[ModelFile]:
    """The draft, and then those that would be published with it."""
    return [ModelFile.read(*each.file, each) for each in drafting.published_together(draft)]


def changes_beside(draft: Draft) -> list[ModelFile]:
    """An editor goes by the unpublished changes of what a draft uses, as Play does."""
    return [ModelFile.read(*each.file, each) for each in drafting.changed_with(draft)]


def checked(draft: Draft) -> dict[str, Any]:
    files = files_of(draft)
    problems, unchecked = check(files, changes_beside(draft))
    companions = [summary(each.draft) for each in files[1:] if each.draft]
    return summary(draft) | {
        "problems": problems,
        "unchecked": unchecked,
        "companions": companions,
        "others_changed": bool(drafting.changed_with(draft)),
    }


class ContentSerializer(serializers.Serializer[Any]):
    content = serializers.CharField(trim_whitespace=False, allow_blank=True, max_length=MAX_FILE_BYTES)


class Edit(TypedRequest):
    content: str = field(trim_whitespace=False, allow_blank=True, max_length=MAX_FILE_BYTES)


class NewModel(Edit):
    type: str = field(choices=list(SUFFIXES))
    name: str = field(max_length=200)


class Save(Edit):
    revision: int = field(help_text="The revision that was edited.")


class ModelsView(APIView):
    abilities = {"GET": Ability.READ_MODELS, "POST": Ability.EDIT_MODELS}

    @extend_schema(operation_id="models_list", responses=listing(ModelSummarySerializer))
    def get(self, request: Request) -> Response:
        rows = drafts().defer("content").order_by("-updated_at")
        return Response({"results": ModelSummarySerializer(rows, many=True).data, "next": None})

    @extend_schema(request=NewModel.serializer, responses={201: ModelSummarySerializer})
    def post(self, request: Request) -> Response:
        new = validated(NewModel, request.data)
        filename = (slugify(new.name, allow_unicode=True) or "model") + SUFFIXES[new.type]
        draft = drafting.create(filename, new.content.encode(), caller(request).username, new.name)
        return Response(summary(draft), 201)


def _imported(name: str, content: bytes, taken: set[str]) -> tuple[str, bytes]:
    if name.lower().endswith((".csv", ".xlsx")):
        title = name.rpartition(".")[0]
        key = identity.free_key(title, taken)
        taken.add(key)
        return f"{key}.bpmn", draw(read_steps(read_grid(name, content)), key, title)
    document = read_document(name, content)
    if not document.read:
        raise Unreadable(document.problems[0].message, document.problems[0].line)
    return name, as_utf8(name, content)


class Import(Upload):
    convert: bool = field(default=False, help_text="Write Kirto's settings, as `kirto convert` does.")


class ImportView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}
    parser_classes = [MultiPartParser]

    @extend_schema(request=Import.serializer, responses={201: listing(ModelSummarySerializer)})
    def post(self, request: Request) -> Response:
        """Make a draft of each model file or spreadsheet of steps. If one cannot be read, none is made."""
        asked, files, problems = validated(Import, request.data), [], []
        taken = identity.taken_keys(("process", "case"))
        for file in asked.files:
            try:
                files.append(_imported(file.name, file.read(), taken))
            except (Unreadable, SheetError, ValueError) as error:
                problems.append(
                    FileProblem(file.name, "error", None, getattr(error, "line", None), str(error))
                )
        if problems:
            raise Problem(400, f"{problems[0].file}: {problems[0].message}", problems=problems)
        if asked.convert:
            files = [(each.name, each.content) for each in converted(files)]
        made = [summary(drafting.create(*file, caller(request).username)) for file in files]
        return Response({"results": made, "next": None}, 201)


class StepsTemplateView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request) -> HttpResponse:
        """A spreadsheet of steps to start from."""
        disposition = {"Content-Disposition": 'attachment; filename="steps.csv"'}
        return HttpResponse(TEMPLATE, content_type="text/csv", headers=disposition)


class ModelView(APIView):
    abilities = {"GET": Ability.READ_MODELS, "PUT": Ability.EDIT_MODELS, "DELETE": Ability.EDIT_MODELS}

    @extend_schema(responses=OpenModelSerializer)
    def get(self, request: Request, id: int) -> Response:
        draft = draft_at(id)
        return Response(checked(draft) | {"revision": draft.revision, "content": draft.file[1].decode()})

    @extend_schema(request=Save.serializer, responses=CheckedModelSerializer)
    def put(self, request: Request, id: int) -> Response:
        """Save a draft. If someone else saved first, the answer is 409 and names a copy that holds yours."""
        save = validated(Save, request.data)
        try:
            draft = drafting.save(
                draft_at(id).id, save.content.encode(), save.revision, caller(request).username
            )
        except drafting.Conflict as conflict:
            raise Problem(409, str(conflict), copy=conflict.copy.id) from conflict
        return Response(checked(draft) | {"revision": draft.revision})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        draft = draft_at(id)
        if draft.versions.exists():
            raise Problem(
                409, "A model that has been published cannot be deleted, since cases pin it. Retire it."
            )
        with transaction.atomic():
            history.void_with(draft, caller(request).username, "deleted")
            draft.delete()
        notices.announce("models")
        return Response(status=204)


class OwnIds(TypedRequest):
    revision: int = field(help_text="The revision that was seen.")
    name: str = field(default="", allow_blank=True, max_length=200, help_text="A new name for it.")


class OwnIdsView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}

    @extend_schema(request=OwnIds.serializer, responses=ModelSummarySerializer)
    def post(self, request: Request, id: int) -> Response:
        """Give a copy or a second import ids that no other model has."""
        asked, draft = validated(OwnIds, request.data), draft_at(id)
        content = identity.with_own_ids(draft, asked.name)
        try:
            return Response(summary(drafting.save(id, content, asked.revision, caller(request).username)))
        except drafting.Conflict as conflict:
            raise Problem(409, str(conflict), copy=conflict.copy.id) from conflict


class PublishedVersionSerializer(VersionSerializer):
    proposal = serializers.IntegerField(source="deployment.proposal.id", allow_null=True, default=None)

    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "proposal"]


class VersionsView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(operation_id="models_versions_list", responses=listing(PublishedVersionSerializer))
    def get(self, request: Request, id: int) -> Response:
        """A model's publications, newest first."""
        rows = (
            draft_at(id)
            .versions.exclude(kind="namespace")
            .select_related("deployment")
            .order_by("deployment", "-id")
        )
        one_each = {row.deployment_id: row for row in rows}
        return Response(
            {
                "results": PublishedVersionSerializer(list(one_each.values())[::-1], many=True).data,
                "next": None,
            }
        )


class VersionContentView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(responses=ContentSerializer)
    def get(self, request: Request, id: int, hash: str) -> Response:
        draft = draft_at(id)
        if not hash.isalnum() or not draft.versions.filter(source=hash).exists():
            raise Problem(404, "This model has no version with that hash.")
        return Response({"content": as_utf8(draft.filename, source(hash)).decode()})
