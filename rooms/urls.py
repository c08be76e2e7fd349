from django.urls import path

from rooms import conversation, seats
from rooms.presence import signals
from rooms.reads import read
from rooms.rest.views import CreateRoomView, NextActionView, route
from rooms.turns import requests

urlpatterns = [
    path("api/rooms", CreateRoomView.as_view()),
    route("", get=read.read),
    route("/turns", post=requests.change_turn),
    path("api/rooms/<slug:slug>/next-action", NextActionView.as_view()),
    route("/composing", post=signals.compose),
    route("/working-signals", post=signals.start),
    route("/working-signals/<signal_id>", put=signals.renew, delete=signals.stop),
    route("/discuss", post=conversation.discuss),
    route("/join", post=seats.join),
]
