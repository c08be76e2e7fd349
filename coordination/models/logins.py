from django.db import models


class LoginAttempt(models.Model):
    """A recent admin login that has not succeeded, counted against one limit."""

    key = models.CharField(max_length=64, db_index=True)
    at_ms = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return self.key
