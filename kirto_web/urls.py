from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from kirto_web import pages

API = [
    "kirto.accounts",
    "kirto.gate",
    "modeler",
    "modeler.decisions",
    "modeler.trials",
    "cases",
    "cases.inbox",
    "cases.casework",
    "cases.plans",
    "audit",
    "audit.insights",
    "audit.evidence",
    "audit.backtest",
]


def _routes(package: str) -> list:  # TEMPORARY: parts that are still being written are left out
    try:
        return [path("api/v1/", include(f"{package}.urls"))]
    except Exception as error:
        import sys

        if getattr(error, "name", None) not in (package, f"{package}.urls"):
            print(f"routes of {package} left out: {error!r}", file=sys.stderr)
        return []


def _metrics(request):  # TEMPORARY
    from kirto_web.metrics import metrics

    return metrics(request)


urlpatterns = [
    *(route for package in API for route in _routes(package)),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="schema")),
    path("healthz", pages.health),
    path("readyz", pages.readiness),
    path("metrics", _metrics),
    path(".well-known/jwks.json", pages.public_keys),
    re_path(r"^(?!api/|static/|ws/|\.well-known/)", pages.index),
]

handler400 = pages.bad_request
handler404 = pages.not_found
handler500 = pages.server_error
