"""What is served outside the API: the front end's page, health checks, public keys and errors."""

from http import HTTPStatus

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.http import require_safe

from kirto.ledger.store.chains import keyring

# The diagram editors set styles inline and embed their icons and fonts.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response


def problem(status: int, detail: str) -> JsonResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JsonResponse(body, status=status, content_type="application/problem+json")


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    page = settings.KIRTO_BUNDLE / "index.html"
    if not page.exists():
        return problem(503, "The front end has not been built. Run `make install`.")
    return HttpResponse(page.read_bytes(), headers={"Cache-Control": "no-cache"})


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


@require_safe
def readiness(request: HttpRequest) -> HttpResponse:
    """The broker is not asked: without it requests are still taken, and their work waits in the database."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return problem(503, "The database cannot be reached.")
    return JsonResponse({"status": "ready"})


@require_safe
def public_keys(request: HttpRequest) -> HttpResponse:
    return JsonResponse(keyring().jwks())


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(400, f"The request cannot be read: {exception}")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(404, f"There is nothing at {request.path}. Routes have no trailing slash.")


def server_error(request: HttpRequest) -> HttpResponse:
    return problem(500, "The server failed. Its log has the cause.")
