from argparse import ArgumentParser
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import CommandError, CommandParser
from rich.console import Console
from rich.progress import Progress

from coordination.management.base import OPERATOR, InspectingCommand
from coordination.oversight import report
from coordination.oversight.periods import Period
from provenance import erasure, export, holds, keys, log, retention
from provenance.erasure import Subject
from provenance.selection import Selection
from provenance.verify import NotVerified, checkpoints, saved
from runtime import clock
from runtime.wording import counted


class Command(InspectingCommand):
    help = "Export an audit pack, place a legal hold, set retention, or erase."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        pack = actions.add_parser("export", help="Write an audit pack that verifies offline.")
        pack.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
        _add_selection(pack)
        pack.add_argument(
            "--after-checkpoint", type=Path, metavar="FILE", help="only what was logged since"
        )

        hold = actions.add_parser("hold", help="Keep part of the log from being erased.")
        _add_selection(hold)

        release = actions.add_parser("release", help="End a hold.")
        release.add_argument("hold", type=int)

        keep = actions.add_parser("retention", help="Set how long evidence is kept.")
        period = keep.add_mutually_exclusive_group(required=True)
        period.add_argument("--months", type=int)
        period.add_argument("--forever", action="store_true")

        erase = actions.add_parser("erase", help="Erase content for good.")
        subject = erase.add_mutually_exclusive_group(required=True)
        subject.add_argument("--room", metavar="SLUG")
        subject.add_argument("--row", metavar="ADDRESS")
        subject.add_argument("--person", metavar="NAME")
        erase.add_argument("--yes", action="store_true", help="without it, only count")

        for action in (hold, release, keep, erase):
            action.add_argument("--reason", required=True)

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        self.stdout.write(getattr(self, f"_{action}")(**options))

    def _export(self, out: Path, after_checkpoint: Path | None, **options: Any) -> str:
        selection = _selection(**options)
        first_leaf = _size_of(after_checkpoint) if after_checkpoint else 0
        if out.is_dir() or not out.parent.is_dir():
            raise CommandError(f"{out} is not a file name in a directory that exists.")
        # Written aside, so that a failed export leaves neither half a pack nor a lost old one.
        with TemporaryDirectory(dir=out.parent) as aside, _progress_bar() as bar:
            draft, task = Path(aside, out.name), bar.add_task("Starting")
            draft.touch(0o600)
            with draft.open("wb") as file:
                contents = export.write_pack(
                    file,
                    OPERATOR,
                    selection,
                    sections=report.pack_sections(Period.around(selection)),
                    first_leaf=first_leaf,
                    progress=lambda step, done, total: bar.update(
                        task, description=step, completed=done, total=total
                    ),
                )
            draft.replace(out)
        if not contents.manifests:
            self.stderr.write(f"Nothing in the log matches {selection.describe()}.")
        return (
            f"Wrote {out}: {counted(contents.manifests, 'manifest')} "
            f"and {counted(contents.records, 'record')}.\n"
            f"Check it with: coordination verify {out} --key {keys.current().public_key}"
        )

    def _hold(self, reason: str, **options: Any) -> str:
        selection = _selection(**options)
        placed = log.perform(
            OPERATOR, "hold.place", lambda call: holds.place(call, selection, reason)
        ).result
        return (
            f"Hold {placed['id']} covers {selection.describe()}: "
            f"{counted(placed['manifests'], 'manifest')} so far."
        )

    def _release(self, hold: int, reason: str, **_: Any) -> str:
        log.perform(OPERATOR, "hold.release", lambda call: holds.release(call, hold, reason))
        return f"Hold {hold} is released."

    def _retention(self, months: int | None, reason: str, **_: Any) -> str:
        log.perform(
            OPERATOR, "retention.set", lambda call: retention.set_months(call, months, reason)
        )
        return f"Evidence is kept for {months} months." if months else "Everything is kept."

    def _erase(self, reason: str, yes: bool, **options: Any) -> str:
        [subject] = (
            Subject(kind, options[kind])
            for kind in ("room", "row", "person")
            if options[kind] is not None
        )
        if not yes:
            raise CommandError(f"{erasure.preview(subject)} Add --yes to go ahead.")
        done = erasure.erase(OPERATOR, subject, reason)
        return (
            f"Erased {counted(done.records, 'record')} and {counted(done.manifests, 'manifest')} "
            f"at revision {done.rev}."
        )


def _add_selection(parser: ArgumentParser) -> None:
    parser.add_argument("--since", metavar="DATE", help="2027-01-01, or a time; UTC unless it says")
    parser.add_argument("--until", metavar="DATE", help="a date includes that whole day")
    parser.add_argument("--room", metavar="SLUG")
    parser.add_argument("--workspace", metavar="NAME")
    parser.add_argument("--principal", action="append", default=[], metavar="NAME")


def _selection(since: str | None, until: str | None, **options: Any) -> Selection:
    return Selection(
        _moment(since, timedelta(0)),
        _moment(until, timedelta(days=1)),
        options["room"],
        options["workspace"],
        options["principal"],
    )


def _moment(text: str | None, into_day: timedelta) -> int | None:
    """`into_day` says which instant a date without a time stands for."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if len(text) <= len("2027-01-31"):
            moment += into_day
        return clock.from_datetime(moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC))
    except (ValueError, OverflowError):
        raise CommandError(
            f"{text!r} is not a date: write 2027-01-31 or 2027-01-31T09:00."
        ) from None


def _size_of(checkpoint: Path) -> int:
    try:
        return checkpoints.verify(saved.text(saved.read(checkpoint)), keys.keyring()).size
    except NotVerified as error:
        raise CommandError(str(error)) from None


def _progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)
