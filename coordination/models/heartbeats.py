from django.db import models


class Heartbeat(models.Model):
    """When a periodic job last finished, wherever it ran."""

    job = models.CharField(max_length=64, primary_key=True)
    at_ms = models.BigIntegerField()

    def __str__(self) -> str:
        return self.job
