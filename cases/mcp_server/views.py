from asgiref.sync import async_to_sync
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from kirto.accounts.authentication import BearerAuthentication, caller
from kirto.api.policy import Ability


class McpView(APIView):
    """Each tool also asks for an ability of its own."""

    abilities = {"POST": Ability.READ_CASES}
    authentication_classes = [BearerAuthentication]

    @extend_schema(exclude=True, request=dict)
    def post(self, request: Request) -> HttpResponse:
        # The SDK takes a second to import.
        from cases.mcp_server.protocol import answer

        return async_to_sync(answer)(request, caller(request), request.body)
