"""Django's login form, with a limit on guesses that holds across workers and restarts."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac
from unfold.forms import AuthenticationForm

from coordination.models import LoginAttempt
from runtime import clock, db

WINDOW_MINUTES = 15
# The limit on a name is the loosest, since a stranger can use it to lock its owner out.
LIMITS = {"name at address": 5, "address": 30, "name": 100}


class ThrottledLoginForm(AuthenticationForm):  # type: ignore[misc]
    def clean(self) -> Any:
        if self.errors:
            return self.cleaned_data
        name, address = self.cleaned_data["username"], self.request.META.get("REMOTE_ADDR", "")
        counted = {"name at address": f"{address} {name}", "address": address, "name": name}
        # People type passwords into the name field, so names are not stored as typed.
        keys = {kind: salted_hmac(kind, value).hexdigest() for kind, value in counted.items()}
        attempts, now_ms = LoginAttempt.objects, clock.now_ms()
        # Written before the count and before the password check, so parallel guesses count too.
        with db.writing():
            attempts.filter(at_ms__lt=now_ms - WINDOW_MINUTES * 60_000).delete()
            rows = attempts.bulk_create(LoginAttempt(key=k, at_ms=now_ms) for k in keys.values())
        this_attempt = attempts.filter(pk__in=[row.pk for row in rows])
        if any(attempts.filter(key=key).count() > LIMITS[kind] for kind, key in keys.items()):
            with db.writing():
                this_attempt.delete()
            raise ValidationError(f"Too many failed logins. Try again in {WINDOW_MINUTES} minutes.")
        cleaned = super().clean()
        with db.writing():
            (this_attempt | attempts.filter(key=keys["name at address"])).delete()
        return cleaned
