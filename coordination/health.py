from rest_framework.request import Request
from rest_framework.response import Response

from runtime.http.responses import json_response
from runtime.http.views import ApiView


class HealthView(ApiView):
    def get(self, request: Request) -> Response:
        return json_response({"ok": True})
