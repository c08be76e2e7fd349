"""The `coordination` command, which `manage.py` also runs."""

import os
import sys

import coordination


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(coordination.__version__)
        return
    if sys.argv[1:2] == ["verify"]:
        # An auditor has no server, database or settings, so this one never loads Django.
        from coordination import verify

        sys.exit(verify.main(sys.argv[2:]))

    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "coordination.settings")
    execute_from_command_line()
