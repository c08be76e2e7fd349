"""What a load balancer and a monitor ask: is it alive, is it ready, how is it doing."""

import os
from collections.abc import Iterator

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from rest_framework.request import Request
from rest_framework.response import Response

import coordination
from coordination import heartbeats
from provenance import authority
from provenance.keys import KeyUnavailable
from runtime.errors import Unauthenticated
from runtime.http.responses import json_response
from runtime.http.views import ApiView, bearer_token

REAPER_STALLED_SECONDS = 30


class HealthView(ApiView):
    def get(self, request: Request) -> Response:
        """Whether this process is serving. It touches nothing else."""
        return json_response({"status": "ok", "version": coordination.__version__})


class ReadyView(ApiView):
    def get(self, request: Request) -> Response:
        """Whether the database answers, the signing key is there and the reaper is running."""
        if problem := _problem():
            return json_response({"status": "not_ready", "reason": problem}, 503)
        return json_response({"status": "ready"})


def _problem() -> str | None:
    try:
        _ = authority.now().authority.signer
        reaper_age = heartbeats.ages().get("reaper")
    except (DatabaseError, InterfaceError):
        return "The database does not answer."
    except KeyUnavailable:
        return "The signing key is missing."
    if reaper_age is None or reaper_age > REAPER_STALLED_SECONDS:
        return "The reaper is not running: start the Celery worker and beat."
    return None


class MetricsView(ApiView):
    produces = "text/plain"

    def get(self, request: Request) -> HttpResponse:
        """Prometheus metrics, for the bearer of COORDINATION_METRICS_TOKEN."""
        token = bearer_token(request)
        if not token or not constant_time_compare(token, settings.METRICS_TOKEN):
            raise Unauthenticated("auth.required", "Send COORDINATION_METRICS_TOKEN as a bearer.")
        of_workers: Collector = REGISTRY
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            of_workers = MultiProcessCollector(CollectorRegistry())  # type: ignore[no-untyped-call]
        text = generate_latest(of_workers) + generate_latest(_FromDatabase())
        return HttpResponse(text, content_type=CONTENT_TYPE_LATEST)


class _FromDatabase(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("coordination_log_rev", "The log's head.", authority.now().rev)
        ages = GaugeMetricFamily(
            "coordination_job_age_seconds", "Time since a job last finished.", labels=["job"]
        )
        for job, seconds in heartbeats.ages().items():
            ages.add_metric([job], seconds)
        yield ages
