"""The admin site: pages that show the log and translate forms into operations."""

from django.contrib import admin

from coordination.admin import cohorts  # noqa: F401
from coordination.admin.login import ThrottledLoginForm

admin.site.login_form = ThrottledLoginForm
