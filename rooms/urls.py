from django.urls import include, path, re_path

from rooms import conversation, feed, invites, lifecycle, page, seats
from rooms.mcp.views import McpView
from rooms.presence import signals
from rooms.reads import read
from rooms.rest.views import CreateRoomView, DiscoveryView, EventStreamView, NextActionView, route
from rooms.turns import requests
from rooms.webhooks import subscriptions

urlpatterns = [
    path("api/rooms", CreateRoomView.as_view()),
    route("", get=read.read, delete=lifecycle.delete),
    route("/turns", post=requests.change_turn),
    path("api/rooms/<slug:slug>/next-action", NextActionView.as_view()),
    route("/composing", post=signals.compose),
    route("/working-signals", post=signals.start),
    route("/working-signals/<signal_id>", put=signals.renew, delete=signals.stop),
    route("/discuss", post=conversation.discuss),
    route("/join", post=seats.join),
    route("/members/<path:participant>", patch=seats.set_role),
    route("/settings", patch=lifecycle.update_settings),
    route("/invites", get=invites.list_all, post=invites.create),
    route("/invites/<code>", delete=invites.revoke),
    route("/events", get=feed.list_events),
    path("api/rooms/<slug:slug>/events/stream", EventStreamView.as_view()),
    route("/webhooks", get=subscriptions.list_own, post=subscriptions.register),
    route("/webhooks/<webhook_id>", delete=subscriptions.unregister),
    path("r/<slug:slug>", page.room_page),
    path(".well-known/grp.json", DiscoveryView.as_view()),
    re_path(r"^mcp/?$", McpView.as_view(), {"catalog": "participant"}),
    re_path(r"^mcp/host/?$", McpView.as_view(), {"catalog": "host"}),
    path("", include("rooms.decisions.urls")),
    path("", include("rooms.work.urls")),
]
