from django.views.generic import TemplateView
from rest_framework.request import Request
from rest_framework.response import Response

from coordination.openapi.document import document
from runtime.http.responses import json_response
from runtime.http.views import ApiView


class SchemaView(ApiView):
    def get(self, request: Request) -> Response:
        """This document."""
        return json_response(document())


docs_page = TemplateView.as_view(template_name="api_docs.html")
