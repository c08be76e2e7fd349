from django.db import models


class Citation(models.Model):
    """Some record written at `rev` refers to an address."""

    target_sha = models.CharField(max_length=64)
    rev = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["target_sha", "rev"], name="citation_by_target")]

    def __str__(self) -> str:
        return f"citation at revision {self.rev}"
