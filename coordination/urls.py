from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from coordination.health import HealthView, MetricsView, ReadyView
from coordination.openapi.views import SchemaView, docs_page
from rooms.rest.views import UnknownRouteView

urlpatterns = [
    path("", include("coordination.a2a.urls")),
    path("", include("rooms.urls")),
    re_path(r"^api/rooms/", UnknownRouteView.as_view()),
    path("", include("provenance.urls")),
    path("api/docs", docs_page),
    path("api/openapi.json", SchemaView.as_view()),
    path("healthz", HealthView.as_view()),
    path("readyz", ReadyView.as_view()),
    path("metrics", MetricsView.as_view()),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(url="/admin/")),
]
