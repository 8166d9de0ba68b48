"""Offering to rename the uses of what an edit renamed, and doing it."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.api.fields import Shape
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import field, validated
from kirto.engine.documents import MAX_FILE_BYTES
from modeler import drafting
from modeler.api.drafts import Edit, draft_at
from modeler.models import Draft
from modeler.renaming.noticing import Kind, Rename, renames
from modeler.renaming.uses import Renaming, read

# More than this at once is another file in the draft's place, and no renaming.
MAX_RENAMES = 10


class Edited(Edit):
    before: str = field(trim_whitespace=False, allow_blank=True, max_length=MAX_FILE_BYTES)


class RenameUses(Edit):
    kind: str = field(choices=list(get_args(Kind)))
    old: str = field(max_length=1000)
    new: str = field(max_length=1000)


class RenamedPlacesSerializer(Shape):
    model = serializers.IntegerField()
    name = serializers.CharField()
    labels = serializers.ListField(child=serializers.CharField())


class RenameOfferSerializer(Shape):
    kind = serializers.CharField()
    old = serializers.CharField()
    new = serializers.CharField()
    uses = RenamedPlacesSerializer(many=True)
    doubts = RenamedPlacesSerializer(
        many=True, help_text="Where the old name stands, and may mean something else."
    )
    scenarios = serializers.ListField(child=serializers.CharField())
    clashes = serializers.ListField(child=serializers.CharField(), help_text="Drafts that have the new name.")


class RenamedSerializer(Shape):
    content = serializers.CharField(allow_null=True, help_text="Null if it has no use of the name.")


def _renaming(draft: Draft, content: str, rename: Rename) -> Renaming:
    if (file := read(draft.type, content.encode())) is None:
        raise Problem(400, "Uses can be renamed in a process, a case, a decision or a form that can be read.")
    return Renaming(draft, file, rename)


def _offer(renaming: Renaming) -> dict[str, Any]:
    return {
        "kind": renaming.rename.kind,
        "old": renaming.rename.old,
        "new": renaming.rename.new,
        "uses": list(renaming.places(renaming.changed)),
        "doubts": list(renaming.places(renaming.doubtful)),
        "scenarios": [each.name for each in renaming.scenarios],
        "clashes": [each.name for each in renaming.clashes],
    }


class RenamesView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}

    @extend_schema(request=Edited.serializer, responses=listing(RenameOfferSerializer))
    def post(self, request: Request, id: int) -> Response:
        """What was renamed between two contents of a draft and is still used by its old name."""
        draft, edit = draft_at(id), validated(Edited, request.data)
        before, after = (read(draft.type, each.encode()) for each in (edit.before, edit.content))
        found = renames(before, after) if before and after else []
        tried = [_renaming(draft, edit.content, each) for each in found if len(found) <= MAX_RENAMES]
        offers = [_offer(each) for each in tried if each.changed or each.scenarios or each.doubtful]
        return Response({"results": offers, "next": None})


class RenameUsesView(APIView):
    abilities = {"POST": Ability.EDIT_MODELS}

    @extend_schema(request=RenameUses.serializer, responses=RenamedSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Rename the uses in other drafts and in scenarios. This draft's content is only returned."""
        draft, asked = draft_at(id), validated(RenameUses, request.data)
        rename = Rename(asked.kind, asked.old, asked.new)  # type: ignore[arg-type]
        try:
            content = _renaming(draft, asked.content, rename).save(caller(request).username)
        except drafting.Conflict as conflict:
            raise Problem(
                409, "Someone saved one of the drafts just now, so nothing was renamed. Try again."
            ) from conflict
        return Response({"content": content and content.decode()})
