"""Finding every operation that the API serves."""

import inspect
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.urls import URLPattern, URLResolver, get_resolver
from django.utils.regex_helper import normalize

from runtime.http.views import ApiView

_METHODS = ("get", "post", "put", "patch", "delete")


class Route(NamedTuple):
    method: str
    path: str
    summary: str
    request_type: Any
    view: type[ApiView]


def routes() -> Iterator[Route]:
    for path, callback in paths(get_resolver().url_patterns):
        view: Any = getattr(callback, "view_class", object)
        if not issubclass(view, ApiView):
            continue
        for method, operation in callback.view_initkwargs.get("operations", {}).items():
            yield Route(method, path, summary(operation.function), operation.request_type, view)
        for method in _METHODS:
            if handler := getattr(view, method, None):
                yield Route(method, path, summary(handler), view.accepts, view)


def paths(
    patterns: Iterable[URLPattern | URLResolver], prefix: str = "/"
) -> Iterator[tuple[str, Any]]:
    """Each path in its shortest form, as `reverse` would write it, and its view function."""
    for entry in patterns:
        template, names = normalize(entry.pattern.regex.pattern)[0]
        path = prefix + template % {name: f"{{{name}}}" for name in names}
        if isinstance(entry, URLResolver):
            yield from paths(entry.url_patterns, path)
        else:
            yield path, entry.callback


def summary(function: Any) -> str:
    """The first paragraph of its docstring."""
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
