"""Django's settings. docs/running.md describes the variables that they come from."""

from pathlib import Path
from typing import Any

import django_stubs_ext
from django.utils.csp import CSP

from app.config import environment as env

django_stubs_ext.monkeypatch()

# A wheel contains the checkout's other directories inside the package.
_PACKAGE = Path(__file__).resolve().parent.parent
_INSTALLED = (_PACKAGE / "bundled").is_dir()
BASE_DIR = _PACKAGE / "bundled" if _INSTALLED else _PACKAGE.parent
CLIENT_SOURCE_DIR = BASE_DIR / "bench-client"

_USER_DATA = env.get_setting("XDG_DATA_HOME", Path, Path("~/.local/share").expanduser())
DATA_DIR = env.create_private_directory(
    env.get_setting(
        "TRUESECTOR_DATA_DIR", Path, _USER_DATA / "truesector" if _INSTALLED else BASE_DIR / "var"
    )
)
REMOVAL_LOG = env.get_setting(
    "TRUESECTOR_REMOVAL_LOG", env.parse_file_path, DATA_DIR / "removals.ndjson"
)

DEBUG = env.get_setting("TRUESECTOR_DEBUG", env.parse_boolean, False)
SECRET_KEY = env.get_setting("TRUESECTOR_SECRET_KEY", env.parse_secret, "") or env.load_secret_key(
    DATA_DIR
)

_URL = env.get_setting("TRUESECTOR_URL", env.parse_origin, None)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if _URL:
    ALLOWED_HOSTS.append(_URL.netloc.removesuffix(f":{_URL.port}"))
    CSRF_TRUSTED_ORIGINS = [_URL.geturl()]
if _URL and _URL.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS with subdomains and preload would lock browsers out of the operator's other hosts.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = "/admin/"
SECURE_CSP = {
    **dict.fromkeys(("default-src", "base-uri", "frame-ancestors"), (CSP.NONE,)),
    **dict.fromkeys(("script-src", "style-src", "font-src"), (CSP.SELF,)),
    **dict.fromkeys(("connect-src", "form-action"), (CSP.SELF,)),
    "img-src": (CSP.SELF, "data:"),
}

TRUSTED_PROXIES: env.Networks = env.get_setting(
    "TRUESECTOR_TRUSTED_PROXIES", env.parse_networks, []
)
WRITES_PER_HOUR = env.get_setting("TRUESECTOR_WRITES_PER_HOUR", env.parse_positive_integer, 5000)
BODY_TIMEOUT_S = env.get_setting("TRUESECTOR_BODY_TIMEOUT", env.parse_positive_integer, 60)
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
# A pasted report contains a serial number, so it must never be spooled to disk.
FILE_UPLOAD_MAX_MEMORY_SIZE = DATA_UPLOAD_MAX_MEMORY_SIZE

_SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "truesector.sqlite3",
    "OPTIONS": {
        # Writers queue at BEGIN instead of failing halfway; FULL lets a commit survive a power cut.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
}
DATABASES = {
    "default": env.get_setting("DATABASE_URL", env.parse_database_url, _SQLITE)
    | {"CONN_MAX_AGE": None}
}

# For app/web/page_cache.py. Each worker has its own.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 64},
    }
}

INSTALLED_APPS = [
    "app",
    "app.ratelimit",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "app.config.middleware.fast_path.FastPathMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "app.config.middleware.headers.PolicyHeadersMiddleware",
    "django.middleware.http.ConditionalGetMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "app.config.middleware.validation.RequestValidationMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "app.config.urls"
WSGI_APPLICATION = "app.config.wsgi.application"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [BASE_DIR / "templates"],
        "OPTIONS": {"environment": "app.web.jinja.create_environment"},
    },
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
    },
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
STATIC_ROOT = env.create_private_directory(DATA_DIR / "static")
STORAGES = {"staticfiles": {"BACKEND": "app.config.static_storage.StaticStorage"}}
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "app": {"level": "INFO"},
        "django": {"handlers": [], "level": "WARNING"},
        # A lookup of an unknown drive returns 404, which is not worth a warning.
        "django.request": {"level": "ERROR"},
    },
}
