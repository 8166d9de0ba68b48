from contextlib import ExitStack
from tempfile import TemporaryFile
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from audit.evidence import page
from audit.evidence.stored import evidence_of, whole_lines, with_files_checked
from audit.views import JSON_LINES, AnyAccept
from cases.access import visible_case
from kirto.accounts.authentication import caller
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.database.sql import give_back_connection
from kirto.engine.codec import UnknownKind
from kirto.files.downloads import download
from kirto.files.uploads import file_problems
from kirto.ledger.links import Broken
from kirto.ledger.store.chains import keyring


class EvidenceView(AnyAccept):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The case's record with its files and its calls from Gate's trail, for `kirto audit cross-check`."""
        visible_case(caller(request), id)
        try:
            evidence = evidence_of(id)
        except Broken as broken:
            raise Problem(409, f"The record cannot be exported: {broken}.") from broken
        name = f"evidence-{id}.jsonl"
        if not evidence.listed_files:
            disposition = f'attachment; filename="{name}"'
            return HttpResponse(
                b"".join(evidence.lines()), JSON_LINES, headers={"Content-Disposition": disposition}
            )
        give_back_connection()
        # It is written out first, so that a store that fails gives an error and not half a download.
        with file_problems(), ExitStack() as unless_whole:
            content = unless_whole.enter_context(TemporaryFile())
            content.writelines(whole_lines(evidence))
            unless_whole.pop_all()
        return download(request, content, name, JSON_LINES)


class EvidencePageView(AnyAccept):
    abilities = {"GET": Ability.READ_CASES}

    @extend_schema(responses={(200, "text/html"): OpenApiTypes.STR})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """The same evidence as a page to print or save."""
        visible_case(caller(request), id)
        try:
            with file_problems():
                evidence = with_files_checked(evidence_of(id))
            content = page.render(evidence, page.checked(evidence, keyring().verifier()))
        except UnknownKind as error:
            raise Problem(409, f"This version of Kirto cannot read the record: {error}.") from error
        except Broken as broken:
            raise Problem(409, f"The evidence does not verify: {broken}.") from broken
        return HttpResponse(content, headers={"Content-Security-Policy": page.POLICY})
