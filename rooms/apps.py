from django.apps import AppConfig


class RoomsConfig(AppConfig):
    name = "rooms"

    def ready(self) -> None:
        # These register deadlines, jobs and read rules, which every process needs.
        from rooms import audience, reaper  # noqa: F401
        from rooms.decisions import secrecy, settling  # noqa: F401
        from rooms.keeping import checks, people, whole_rooms  # noqa: F401
        from rooms.mandates import issuers  # noqa: F401
        from rooms.turns import floor  # noqa: F401
        from rooms.webhooks import delivery  # noqa: F401
        from rooms.work import audience as work_audience  # noqa: F401
        from rooms.work import changes  # noqa: F401
