"""The case list as a spreadsheet, with a column for each field."""

from collections.abc import AsyncIterator, Iterator
from datetime import date, datetime
from itertools import chain
from typing import Annotated
from zoneinfo import ZoneInfo

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from cases.access import sees_inside, whose_inside_is_seen
from cases.api.cases import COLUMNS, TARGET, CaseOrder
from cases.fields.declared import declared
from cases.fields.models import FieldValue
from cases.fields.reading import fields_of
from cases.models import Case
from cases.search import cases_for, in_order
from cases.states import state_of_row, suspended_definitions
from kirto import workspaces
from kirto.accounts.authentication import caller
from kirto.accounts.models import User
from kirto.api.fields import ZoneField
from kirto.api.paging import pages_of
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import field, queried
from kirto.api.spreadsheets import BYTE_ORDER_MARK, XLSX, FileView, Row, as_csv, as_xlsx
from kirto.engine.fields import Typed
from kirto.files.downloads import download

PAGE = 2000
MAX_WORKBOOK_ROWS = 50_000


class WorkbookQuery(CaseOrder):
    zone: Annotated[ZoneInfo, ZoneField] = field(
        default=ZoneInfo("UTC"), max_length=64, help_text="The time zone of its times."
    )


class _Table:
    """Its fields are those that the models declare now, and any other that a case in it holds."""

    def __init__(self, user: User, query: CaseOrder) -> None:
        inside, cases = whose_inside_is_seen(user), cases_for(user, query)
        self.user, self.workspace, self.suspended = user, workspaces.current(), suspended_definitions()
        self.parts = in_order(cases, query, query.sort, inside)
        held = FieldValue.objects.filter(case__in=cases.filter(inside).values("id"))
        types: list[tuple[str, str | None]] = [
            (each.name, each.type) for _, each in declared(query.definition)
        ]
        types += sorted(held.values_list("name", "type").distinct())
        # Whether each is money.
        self.fields = {name: (name, "money") in types for name, _ in types}
        self.headings = [*COLUMNS, "state", *TARGET]
        for name, is_money in self.fields.items():
            self.headings += [f"field.{name}", f"field.{name}.currency"][: 1 + is_money]

    def pages(self) -> Iterator[list[Row]]:
        for cases in pages_of(self.parts, PAGE):
            # A streamed page is read after the request has left its workspace.
            with workspaces.within(self.workspace):
                values = fields_of(case.id for case in cases if sees_inside(self.user, case))
            yield [self._row(case, values[case.id]) for case in cases]

    def _row(self, case: Case, values: dict[str, Typed]) -> Row:
        row = [*(getattr(case, name) for name in COLUMNS), state_of_row(case, self.suspended)]
        row += (getattr(case, name) for name in TARGET)
        for name, is_money in self.fields.items():
            typed = values.get(name)
            row += ([_value(typed), typed.currency or None] if typed else [None, None])[: 1 + is_money]
        return row


def _value(typed: Typed) -> object:
    if typed.type == "date":
        return date.fromisoformat(str(typed.value))
    return datetime.fromisoformat(str(typed.value)) if typed.type == "dateTime" else typed.value


class _Spreadsheet(FileView):
    abilities = {"GET": Ability.READ_CASES}


class CasesAsCsv(_Spreadsheet):
    @extend_schema(
        operation_id="cases_csv", parameters=[CaseOrder.serializer], responses={(200, "text/csv"): str}
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        table = _Table(caller(request), queried(CaseOrder, request.query_params))
        headers = {"Content-Disposition": 'attachment; filename="cases.csv"'}
        return StreamingHttpResponse(_csv(table), content_type="text/csv; charset=utf-8", headers=headers)


async def _csv(table: _Table) -> AsyncIterator[bytes]:
    yield (BYTE_ORDER_MARK + as_csv([table.headings])).encode()
    pages = table.pages()
    while text := await sync_to_async(lambda: as_csv(next(pages, [])))():
        yield text.encode(errors="replace")


class CasesAsXlsx(_Spreadsheet):
    @extend_schema(
        operation_id="cases_xlsx",
        parameters=[WorkbookQuery.serializer],
        responses={(200, XLSX): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        user, query = caller(request), queried(WorkbookQuery, request.query_params)
        if cases_for(user, query)[MAX_WORKBOOK_ROWS:].exists():
            advice = "Narrow the filters, or export CSV, which has no limit."
            raise Problem(400, f"A workbook holds at most {MAX_WORKBOOK_ROWS:,} cases. {advice}")
        table = _Table(user, query)
        content = as_xlsx("Cases", table.headings, chain.from_iterable(table.pages()), query.zone)
        return download(request, content, "cases.xlsx", XLSX)
