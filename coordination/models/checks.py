from django.db import models


class CheckSchedule(models.Model):
    """One row: whether someone has asked for an integrity check, and whether one is running."""

    is_requested = models.BooleanField(default=False)
    claimed_until_ms = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return "requested" if self.is_requested else "not requested"
