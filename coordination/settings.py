"""Settings come from the environment (see docs/settings.md). Importing them writes nothing."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from coordination.environment import count, database, flag, items, networks, origin, read, redis

DATA_DIR = Path(read("COORDINATION_DATA_DIR", "data")).resolve()


def _kept(name: str) -> str:
    """A value that `serve` has left in the data directory."""
    path = DATA_DIR / name
    return path.read_text().strip() if path.exists() else ""


SECRET_KEY = read("COORDINATION_SECRET_KEY", "") or _kept("secret_key")
CONFIGURED_URL = read("COORDINATION_PUBLIC_URL", "", origin)
PUBLIC_URL = CONFIGURED_URL or _kept("bound_url") or "http://127.0.0.1:8000"
SIGNING_KEYS: list[str] = read("COORDINATION_SIGNING_KEYS", [], items)
REDIS_URL = read("REDIS_URL", "", redis)
OPEN_ROOMS = read("COORDINATION_OPEN", False, flag)
SPEAKING_TURNS = read("COORDINATION_SPEAKING_TURNS", True, flag)
OUTBOUND_NETWORKS: list[str] = read("COORDINATION_OUTBOUND_NETWORKS", [], networks)
REQUESTS_PER_MINUTE = read("COORDINATION_REQUESTS_PER_MINUTE", 120_000, count)
ANONYMOUS_REQUESTS_PER_MINUTE = read("COORDINATION_ANONYMOUS_REQUESTS_PER_MINUTE", None, count)
OPERATOR_NAME = read("COORDINATION_OPERATOR_NAME", "its administrator")
OPERATOR_CONTACT = read("COORDINATION_OPERATOR_CONTACT", "")
API_THREADS = read("COORDINATION_API_THREADS", 4, count)
METRICS_TOKEN = read("COORDINATION_METRICS_TOKEN", "")
MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_UPLOAD_BYTES = 64 * 1024 * 1024
EMBEDDED_JOBS = not REDIS_URL
# How often each server process looks for gateway tasks that a stopped one left behind.
GATEWAY_SWEEP_SECONDS = 2
GATEWAY_TASKS_PER_AGENT = read("COORDINATION_GATEWAY_TASKS_PER_AGENT", 256, count)

DEBUG = False
ALLOWED_HOSTS = [str(urlsplit(PUBLIC_URL).hostname), "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    # TLS ends at a proxy, which says so in this header.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    # Subdomains and browsers' preload lists are for the domain's owner to commit, not for us.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "coordination",
    "rooms",
    "cohorts",
    "provenance",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "drf_spectacular_sidecar",
]

# Only the admin passes through these: see coordination/asgi.py.
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "coordination.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

UNFOLD = {
    "SITE_TITLE": "Coordination",
    "SITE_HEADER": "Coordination",
    "SITE_SYMBOL": "hub",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}console/icon.svg"}],
    "STYLES": [f"{STATIC_URL}console/console.css"],
    "COLORS": {
        "primary": {
            str(weight): f"oklch({lightness}% {chroma} 274)"
            for weight, lightness, chroma in [
                *[(50, 96, 0.02), (100, 93, 0.03), (200, 87, 0.06), (300, 79, 0.11)],
                *[(400, 71, 0.15), (500, 60, 0.2), (600, 52, 0.22), (700, 46, 0.21)],
                *[(800, 40, 0.18), (900, 35, 0.14), (950, 26, 0.09)],
            ]
        }
    },
    "SIDEBAR": {"navigation": "coordination.admin.site.navigation"},
    "DASHBOARD_CALLBACK": "coordination.admin.dashboard.build",
    "GLOBAL_CALLBACK": "coordination.admin.site.every_page",
}
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_REDIRECT_URL = "admin:index"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"

EMBEDDED_DATABASE = DATA_DIR / "coordination.sqlite3"
_database: dict[str, Any] = read(
    "DATABASE_URL", {"ENGINE": "django.db.backends.sqlite3", "NAME": EMBEDDED_DATABASE}, database
)
if _database["ENGINE"].endswith("sqlite3"):
    _options: dict[str, Any] = {
        # secure_delete: erased content must not linger in the file's free pages.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    }
else:
    _options = {"connect_timeout": 5}
DATABASES = {
    "default": {
        **_database,
        "OPTIONS": _options | _database.get("OPTIONS", {}),
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
    }
}

CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL], "prefix": "coordination"},
    }
    if REDIS_URL
    else {
        "BACKEND": "channels.layers.InMemoryChannelLayer",
        # Either expiry would end the process's one subscription.
        "CONFIG": {"capacity": 10_000, "expiry": 10**9, "group_expiry": 10**9},
    }
}

REST_FRAMEWORK = {"UNAUTHENTICATED_USER": None}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "runtime.logs.JsonFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "coordination.requests": {
            "level": "INFO" if read("COORDINATION_LOG_REQUESTS", False, flag) else "WARNING"
        }
    },
}
