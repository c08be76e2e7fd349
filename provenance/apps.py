from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ProvenanceConfig(AppConfig):
    name = "provenance"

    def ready(self) -> None:
        from provenance import rows  # noqa: F401

        post_migrate.connect(_create_head, sender=self)


def _create_head(app_config: AppConfig, using: str, **_: Any) -> None:
    app_config.get_model("Head")._default_manager.using(using).get_or_create(pk=1)
