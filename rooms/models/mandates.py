from django.db import models

from runtime.fields import AnyTextField, StructField


class MandateIssuer(models.Model):
    """An HTTPS issuer that an operator trusts, with the keys that it last published."""

    url = models.CharField(max_length=255, unique=True)
    keys = StructField(dict[str, bytes], default=dict, blank=True)
    fetched_at_ms = models.BigIntegerField(null=True, blank=True)
    next_fetch_at_ms = models.BigIntegerField(default=0)
    last_error = AnyTextField(blank=True)

    def __str__(self) -> str:
        return self.url


class MandateRevocation(models.Model):
    """Published by the issuer, or entered by an operator. Never withdrawn."""

    issuer = models.CharField(max_length=255)
    jti = AnyTextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "jti"], name="mandate_revoked")]

    def __str__(self) -> str:
        return str(self.jti)
