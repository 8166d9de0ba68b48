"""A request that meets a database that is away gets a 503 and may be repeated."""

import logging

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from kirto_web.pages import problem

log = logging.getLogger(__name__)


class DatabaseOutage(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError | InterfaceError):
            return None
        log.error("The database failed a request to %s: %s", request.path, error)
        response = problem(503, "The database did not answer. Try again in a moment.")
        response["Retry-After"] = "1"
        return response
