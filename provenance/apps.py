from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ProvenanceConfig(AppConfig):
    name = "provenance"

    def ready(self) -> None:
        # These register read rules, jobs, checks and erasers, which every process needs.
        from provenance import live, retention, rows, transparency  # noqa: F401
        from provenance.erasure import own_records  # noqa: F401

        post_migrate.connect(_prepare_log, sender=self)


def _prepare_log(app_config: AppConfig, using: str, **_: Any) -> None:
    from provenance import append_only

    for single_row in ("Head", "Sequencer", "Retention"):
        app_config.get_model(single_row)._default_manager.using(using).get_or_create(pk=1)
    append_only.install()
