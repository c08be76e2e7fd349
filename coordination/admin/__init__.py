"""The admin site: pages that show the log and translate forms into operations."""

from django.contrib import admin

from coordination.admin import (  # noqa: F401 (each registers its pages)
    cohorts,
    connections,
    incidents,
    integrity,
    manifests,
    principals,
    records,
    retention,
    rooms,
    stops,
    systems,
    users,
)
from coordination.admin.login import ThrottledLoginForm

admin.site.login_form = ThrottledLoginForm
admin.site.password_change = users.change_own_password  # type: ignore[assignment]
admin.site.index_template = "console/dashboard.html"
