"""Find the routes and commands that the benchmark does not time, so that it can list them."""

import os
from urllib.parse import urlsplit

import django
from django.core.management import get_commands
from django.urls import URLPattern, get_resolver, resolve
from django.views.generic import RedirectView

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()


def _list_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if not isinstance(pattern, URLPattern):
            yield from _list_routes(pattern.url_patterns, route)
        elif getattr(pattern.callback, "view_class", None) is not RedirectView:
            yield route


def find_untimed_routes(paths):
    """Return the public routes that no path resolves to: those without parameters, and the rest."""
    timed_routes = {resolve(urlsplit(path).path).route for path in paths}
    untimed_routes = [
        f"/{route}"
        for route in _list_routes(get_resolver().url_patterns)
        if route not in timed_routes and not route.startswith(("admin/", "^"))
    ]
    return [route for route in untimed_routes if "<" not in route], [
        route for route in untimed_routes if "<" in route
    ]


def find_untimed_commands(names):
    return sorted({name for name, app in get_commands().items() if app == "app"} - set(names))
