from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from audit.event_logs.ocel import as_ocel
from audit.event_logs.traces import Trace, traces_of
from audit.event_logs.xes import as_xes
from audit.insights.diagrams import pin_of
from audit.insights.serializers import PeriodQuery
from audit.insights.views import InsightView
from kirto import workspaces
from kirto.api.policy import Ability
from kirto.api.spreadsheets import FileView


class _LogView(FileView, InsightView):
    abilities = {"GET": Ability.READ_ALL_CASES}

    def traces(self, key: str) -> Iterator[list[Trace]]:
        period = self.period(key)
        pin_of(key, period.version)
        return traces_of(period.cases, workspaces.current())


async def _streamed(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while piece := await sync_to_async(lambda: next(pieces, b""))():
        yield piece


def _attachment(pieces: Iterator[bytes], name: str, type: str) -> StreamingHttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }
    return StreamingHttpResponse(_streamed(pieces), content_type=type, headers=headers)


class XesView(_LogView):
    @extend_schema(
        summary="The event log as XES",
        parameters=[PeriodQuery.serializer],
        responses={(200, "application/xml"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, key: str) -> StreamingHttpResponse:
        return _attachment(as_xes(key, self.traces(key)), f"{key}.xes", "application/xml")


class OcelView(_LogView):
    @extend_schema(
        summary="The event log as OCEL 2.0",
        parameters=[PeriodQuery.serializer],
        responses={(200, "application/json"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, key: str) -> StreamingHttpResponse:
        return _attachment(as_ocel(self.traces(key)), f"{key}.jsonocel", "application/json")
