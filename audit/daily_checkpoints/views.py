from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from audit.daily_checkpoints.making import KEPT, kept
from audit.views import JSON_LINES, AnyAccept
from cases.events.feed import may_have_checkpoints
from kirto.accounts.authentication import caller
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.files.downloads import download


class DailyCheckpoint(AnyAccept):
    abilities = {"GET": Ability.TAKE_CHECKPOINTS}

    @extend_schema(summary="Download a daily checkpoint", responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request, name: str) -> StreamingHttpResponse:
        """The name is in its event, or is `latest`. Where there are several workspaces, it takes an admin."""
        found = [path for path in kept() if name in (path.stem, "latest")]
        if not (found and may_have_checkpoints(caller(request))):
            raise Problem(404, f"There is no such checkpoint that you may have. The last {KEPT} are kept.")
        return download(request, found[-1].open("rb"), found[-1].name, JSON_LINES)
