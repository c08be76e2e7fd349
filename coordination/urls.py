from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from coordination import openapi
from coordination.a2a.views import CardView, RpcView
from coordination.health import HealthView, MetricsView, ReadyView
from rooms.rest.views import UnknownRouteView

urlpatterns = [
    re_path(r"^a2a/?$", RpcView.as_view()),
    path("", include("rooms.urls")),
    re_path(r"^api/rooms/", UnknownRouteView.as_view()),
    path("", include("provenance.urls")),
    path(".well-known/agent-card.json", CardView.as_view()),
    path("api/docs", openapi.docs_page),
    path("api/openapi.json", openapi.SchemaView.as_view()),
    path("healthz", HealthView.as_view()),
    path("readyz", ReadyView.as_view()),
    path("metrics", MetricsView.as_view()),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(url="/admin/")),
]
