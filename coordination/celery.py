"""`celery -A coordination.celery worker` and `beat` run the jobs of `runtime.jobs`."""

import os

import django
from celery import Celery
from django.conf import settings

from runtime import jobs

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "coordination.settings")
django.setup()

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
