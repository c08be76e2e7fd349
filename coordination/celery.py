"""`celery -A coordination.celery worker` and `beat` run the jobs of `runtime.jobs`."""

import os

import billiard.pool
import django
from celery import Celery
from django.conf import settings

from runtime import jobs

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "coordination.settings")
django.setup()

# A child that ends a job during shutdown waits 30 s for its parent to read a result that no one
# wants. Celery has no setting for it; this makes it one second.
billiard.pool.GUARANTEE_MESSAGE_CONSUMPTION_RETRY_LIMIT = 10

app = Celery("coordination", broker=settings.REDIS_URL)


@app.task(name="job", ignore_result=True)
def run_job(name: str) -> None:
    jobs.registry[name].run()


app.conf.update(
    broker_connection_max_retries=None,
    # Connections are kept between runs; `Job.run` replaces a dead one.
    CELERY_DB_REUSE_MAX=10_000,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    beat_schedule={
        job.name: {
            "task": run_job.name,
            "args": [job.name],
            "schedule": job.seconds,
            # Each run does all that is due, so runs that piled up are worthless.
            "options": {"expires": max(5, job.seconds)},
        }
        for job in jobs.registry.values()
    },
)
