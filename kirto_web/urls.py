from django.urls import include, path, re_path
from drf_spectacular.renderers import OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from cases.inbound.hooks import hook
from cases.outsiders.urls import public_patterns
from kirto.accounts.scim.views import scim
from kirto_web import pages
from kirto_web.demo_people import DemoPeopleView
from kirto_web.metrics import metrics

# JSON, like every other route, unless the Accept header asks for another.
SCHEMA_FORMATS = [OpenApiJsonRenderer2, *SpectacularAPIView.renderer_classes]

API = [
    "kirto.accounts",
    "kirto.accounts.passkeys",
    "kirto.gate",
    "modeler",
    "modeler.calendars",
    "modeler.decisions",
    "modeler.trials",
    "modeler.proposals",
    "cases",
    "cases.inbox",
    "cases.files",
    "cases.events",
    "cases.notices",
    "cases.inbound",
    "cases.casework",
    "cases.saved_views",
    "cases.reports",
    "cases.plans",
    "cases.mcp_server",
    "cases.outsiders",
    "audit",
    "audit.insights",
    "audit.event_logs",
    "audit.scorecards",
    "audit.evaluations",
    "audit.evidence",
    "audit.backtest",
    "audit.proposals",
    "audit.daily_checkpoints",
]

urlpatterns = [
    *(path("api/v1/", include(f"{package}.urls")) for package in API),
    path("api/v1/demo/people", DemoPeopleView.as_view()),
    path("api/public/<str:workspace>/", include(public_patterns)),
    path("api/schema", SpectacularAPIView.as_view(renderer_classes=SCHEMA_FORMATS), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="schema")),
    path("healthz", pages.health),
    path("readyz", pages.readiness),
    path("metrics", metrics),
    re_path(r"^(?:w/(?P<workspace>[^/]+)/)?hooks/(?P<name>[^/]+)/?$", hook),
    path("scim/v2/<path:path>", scim),
    path(".well-known/jwks.json", pages.public_keys),
    re_path(r"^(?!api/|scim/|static/|ws/|\.well-known/)", pages.index),
]

handler400 = pages.bad_request
handler404 = pages.not_found
handler500 = pages.server_error
