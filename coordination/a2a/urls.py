from django.urls import path, re_path

from coordination.a2a.cards import DESCRIPTION_PATH
from coordination.a2a.views import CardView, DescriptionView, RpcView
from provenance.capabilities import NAME

urlpatterns = [
    re_path(r"^a2a/?$", RpcView.as_view()),
    re_path(rf"^a2a/agents/(?P<agent>{NAME})/?$", RpcView.as_view()),
    re_path(rf"^a2a/agents/(?P<agent>{NAME})/\.well-known/agent-card\.json$", CardView.as_view()),
    path(".well-known/agent-card.json", CardView.as_view()),
    path(DESCRIPTION_PATH, DescriptionView.as_view()),
]
