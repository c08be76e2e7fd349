from django.urls import path

from provenance import views

urlpatterns = [
    path("log/checkpoint", views.CheckpointView.as_view()),
    path("log/inclusion", views.InclusionView.as_view()),
    path("log/consistency", views.ConsistencyView.as_view()),
    path("log/keys", views.KeysView.as_view()),
]
