from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CoordinationConfig(AppConfig):
    name = "coordination"

    def ready(self) -> None:
        from coordination import heartbeats, roles  # noqa: F401
        from coordination.a2a import deliveries  # noqa: F401
        from coordination.a2a import keeping as task_keeping  # noqa: F401
        from coordination.a2a.gateway import dispatch  # noqa: F401
        from coordination.oversight import checks, indexing, keeping, stops  # noqa: F401

        post_migrate.connect(roles.create_groups, sender=self)
