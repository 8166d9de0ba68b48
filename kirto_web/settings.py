"""Settings, all from the environment. DATABASE_URL and REDIS_URL select production."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from kirto import __version__
from kirto.files.incoming import DEFAULT_LIMIT
from kirto.ledger.keys import Keyring
from kirto_web.trust import data_folder, keys_folder

env = os.environ.get


def _list(name: str, default: str = "") -> list[str]:
    return [item.strip() for item in env(name, default).split(",") if item.strip()]


def _switch(name: str) -> bool:
    return env(name, "").lower() in ("1", "true", "yes")


def _tokens(name: str) -> list[str]:
    """There are two while one is being replaced."""
    if any(len(token) < 16 or token.startswith("kirto_") for token in _list(name)):
        raise ImproperlyConfigured(
            f"{name} must have at least 16 characters and must not be an API token. "
            "`openssl rand -hex 32` makes one."
        )
    return _list(name)


DATABASE_URL = env("DATABASE_URL", "")
REDIS_URL = env("REDIS_URL", "")
KIRTO_EMBEDDED = not REDIS_URL

# Keys

if DATABASE_URL and not env("KIRTO_DATA_DIR"):
    raise ImproperlyConfigured(
        "DATABASE_URL is set but KIRTO_DATA_DIR is not. Every process must be given the same folder of keys."
    )
KIRTO_DATA_DIR = data_folder()
KIRTO_DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
KIRTO_KEYS_DIR = keys_folder()
_keys = Keyring(KIRTO_KEYS_DIR)
SECRET_KEY = _keys.secret("django").hex()
KIRTO_ENCRYPTION_KEY = _keys.secret("secrets").hex()

# Addresses

KIRTO_PUBLIC_URL = env("KIRTO_PUBLIC_URL", "http://127.0.0.1:8000" if KIRTO_EMBEDDED else "").rstrip("/")
_public_host = urlsplit(KIRTO_PUBLIC_URL).hostname
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *filter(None, [_public_host]),
    *_list("KIRTO_ALLOWED_HOSTS"),
]
CSRF_TRUSTED_ORIGINS = [KIRTO_PUBLIC_URL] if KIRTO_PUBLIC_URL else []
if not KIRTO_PUBLIC_URL.startswith("http://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]

# Django

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "kirto.ledger.store",
    "kirto.accounts",
    "kirto.accounts.scim",
    "kirto.accounts.passkeys",
    "kirto.events",
    "kirto.notices",
    "kirto.files",
    "kirto.calls",
    "kirto.gate",
    "modeler",
    "modeler.proposals",
    "cases",
    "cases.fields",
    "cases.saved_views",
    "cases.journeys",
    "cases.reports",
    "cases.inbox",
    "cases.inbox.attention",
    "cases.plans",
    "cases.events",
    "cases.inbound",
    "audit",
    "audit.backtest",
    "audit.gate_rules",
    "audit.insights",
    "audit.scorecards",
    "audit.evaluations",
    "kirto_web.receipts",
]
# Each of these may have the modules that `HOOKS` in cases/apps.py names.
KIRTO_FEATURES = [
    "modeler.proposals",
    "cases.stepping",
    "cases.jobs",
    "cases.messaging",
    "cases.operations",
    "cases.indexing",
    "cases.inbox",
    "cases.inbox.attention",
    "cases.plans",
    "cases.offers",
    "cases.inbound",
    "cases.deadlines",
    "cases.outsiders",
    "cases.files",
    "cases.events",
    "cases.notices",
    "cases.reports",
    "audit",
    "audit.backtest",
    "audit.gate_rules",
    "audit.proposals",
    "audit.daily_checkpoints",
    "audit.insights",
    "audit.scorecards",
    "audit.evaluations",
    "kirto_web.receipts",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "kirto_web.pages.ContentSecurityPolicy",
    "kirto_web.outage.DatabaseOutage",
    "servestatic.middleware.ServeStaticMiddleware",
    "kirto.accounts.entering.outside_any_workspace",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "kirto_web.receipts.middleware.Receipts",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "kirto_web.urls"
ASGI_APPLICATION = "kirto_web.asgi.application"
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

KIRTO_BUNDLE = Path(__file__).parent / "bundle"
STATIC_URL = "/static/"
STATICFILES_DIRS = [KIRTO_BUNDLE] if KIRTO_BUNDLE.is_dir() else []
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_IMMUTABLE_FILE_TEST = r"^/static/assets/"

DATA_UPLOAD_MAX_MEMORY_SIZE = 24 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
KIRTO_REQUESTS_PER_SECOND = float(env("KIRTO_REQUESTS_PER_SECOND", "200"))
KIRTO_MAX_REQUEST_BYTES = 64 * 1024 * 1024

KIRTO_MAX_FILE_BYTES = int(float(env("KIRTO_MAX_FILE_MB") or 0) * 2**20) or DEFAULT_LIMIT
KIRTO_MAX_PUBLIC_FILE_BYTES = min(KIRTO_MAX_FILE_BYTES, 25 * 2**20)
KIRTO_PUBLIC_STARTS_PER_HOUR = max(1, int(env("KIRTO_PUBLIC_STARTS_PER_HOUR") or 300))
KIRTO_FILES_URL = env("KIRTO_FILES_URL", "")
if KIRTO_FILES_URL and not (KIRTO_FILES_URL.startswith("s3://") and urlsplit(KIRTO_FILES_URL).netloc):
    raise ImproperlyConfigured("KIRTO_FILES_URL must be s3://BUCKET or s3://BUCKET/PREFIX.")

DATABASES: dict[str, Any]
if DATABASE_URL:
    from kirto.database.postgresql import Connection

    DATABASES = {"default": dj_database_url.parse(DATABASE_URL)}
    DATABASES["default"].setdefault("OPTIONS", {}).update(
        pool={
            "min_size": 1,
            "max_size": int(env("KIRTO_DATABASE_CONNECTIONS", "16")),
            "connection_class": Connection,
        },
        prepare_threshold=5,
    )
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": KIRTO_DATA_DIR / "kirto.sqlite3",
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # Erasure must leave no data behind in the file's free pages.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
            },
        }
    }

CHANNEL_LAYERS: dict[str, Any] = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
if REDIS_URL:
    # The plain Redis layer times out when idle with redis-py 8.
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [REDIS_URL]},
        }
    }

# Jobs

CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
# Redis need not remember what it handed out: the sweeper sends again what a worker lost.
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = (
    {"ack_emulation": False} if REDIS_URL else {"polling_interval": 0.01}
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
KIRTO_LEASE_SECONDS = float(env("KIRTO_LEASE_SECONDS", "30"))
KIRTO_RETRY_SECONDS = float(env("KIRTO_RETRY_SECONDS", "1"))
KIRTO_CALL_THREADS = int(env("KIRTO_CALL_THREADS", "256"))
KIRTO_RETENTION_DAYS = int(env("KIRTO_RETENTION_DAYS") or 0)
KIRTO_DELIVERY_DAYS = int(env("KIRTO_DELIVERY_DAYS") or 30)

# People

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
KIRTO_REQUIRE_PASSKEYS = _switch("KIRTO_REQUIRE_PASSKEYS")
KIRTO_OIDC_ISSUER = env("KIRTO_OIDC_ISSUER", "")
KIRTO_OIDC_CLIENT_ID = env("KIRTO_OIDC_CLIENT_ID", "")
KIRTO_OIDC_CLIENT_SECRET_REF = env("KIRTO_OIDC_CLIENT_SECRET_REF", "oidc-client")
KIRTO_OIDC_SCOPES = env("KIRTO_OIDC_SCOPES", "openid profile email")
KIRTO_OIDC_GROUPS_CLAIM = env("KIRTO_OIDC_GROUPS_CLAIM", "groups")
KIRTO_OIDC_LABEL = env("KIRTO_OIDC_LABEL", "single sign-on")
KIRTO_OIDC_DEFAULT_ROLES = _list("KIRTO_OIDC_DEFAULT_ROLES", "participant")
KIRTO_OIDC_ADMIT_EVERYONE = _switch("KIRTO_OIDC_ADMIT_EVERYONE")

EMAIL_HOST = env("EMAIL_HOST", "")
EMAIL_PORT = int(env("EMAIL_PORT", "25"))
EMAIL_HOST_USER = env("EMAIL_HOST_USER", "")
EMAIL_HOST_PASSWORD = env("EMAIL_HOST_PASSWORD", "")
EMAIL_USE_TLS = _switch("EMAIL_USE_TLS")
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env("DEFAULT_FROM_EMAIL", "kirto@localhost")

# Tokens that open one route and belong to no user

KIRTO_METRICS_TOKENS = _tokens("KIRTO_METRICS_TOKEN")
KIRTO_SCIM_TOKENS = _tokens("KIRTO_SCIM_TOKEN")
if set(KIRTO_SCIM_TOKENS) & set(KIRTO_METRICS_TOKENS):
    raise ImproperlyConfigured("KIRTO_SCIM_TOKEN must differ from KIRTO_METRICS_TOKEN.")

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "kirto.accounts.authentication.BearerAuthentication",
        "kirto.accounts.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": [
        "kirto.accounts.entering.EntersWorkspace",
        "kirto.api.permission.HasAbility",
        "kirto.api.bodiless.SendsNoStrayBody",
        "kirto.api.known_parameters.SendsNoStrayParameter",
    ],
    "DEFAULT_THROTTLE_CLASSES": ["kirto_web.rate.RequestRate"],
    "DEFAULT_PARSER_CLASSES": ["kirto.api.json.DecimalJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["kirto.api.json.DecimalJSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "kirto.api.paging.CursorPage",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "kirto.api.problems.exception_handler",
    "COERCE_DECIMAL_TO_STRING": False,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Kirto",
    "VERSION": __version__,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "cases.logs.JsonFormatter"},
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain" if KIRTO_EMBEDDED else "json"}
    },
    "root": {"handlers": ["stderr"], "level": env("KIRTO_LOG_LEVEL", "WARNING").upper()},
    "loggers": {
        "django.request": {"level": "ERROR"},
        # Below this level they log the address of a chat's webhook, which is a secret.
        **{name: {"level": "WARNING"} for name in ("apprise", "urllib3")},
    },
}
