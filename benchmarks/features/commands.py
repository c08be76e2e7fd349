"""Commands as a user runs them, start-up included."""

import os
import re
import time
import uuid
from contextlib import chdir
from dataclasses import dataclass

from nacl.bindings import crypto_sign_open
from rich.table import Table

from benchmarks.features.cast import EMAIL, PRINCIPAL
from benchmarks.features.rounds import Visitor
from benchmarks.features.sites import Site, status
from provenance.signing import Signer
from tests.cohorts.checkout import Checkout
from tests.servers import MANAGE

VERIFICATION_TARGET = 0.5
MANIFEST_BYTES = 900
SAMPLE_SIGNATURES = 50
SAMPLE_EVERY_SECONDS = 0.1


async def quick(visitor: Visitor) -> None:
    """Those whose work does not depend on the log's size."""
    site, name = visitor.site, uuid.uuid4().hex
    with visitor.timing("principal add"):
        site.command("principal", "add", name)
    with visitor.timing("agent list"):
        site.command("agent", "list")
    checkout = Checkout(site.directory / name)
    checkout.commit(EMAIL, {"docs/guide.md": name})
    check = f"cohort check --url {site.url} --workspace {PRINCIPAL} --change {name} --base main"
    with chdir(checkout.path), visitor.timing("cohort check"):
        site.command(*check.split(), "--exempt", "docs-only", COORDINATION_TOKEN=site.cast.token)


@dataclass(frozen=True)
class Run:
    manifests: int
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    # What one bare Ed25519 check cost while the command ran.
    bare_seconds: float


def whole_log(site: Site) -> dict[str, Run]:
    """Those that go through every manifest, once each."""
    pack, slug = site.directory / "pack.zip", site.cast.crowded_room.slug
    return {
        "log check": _measure(site, "log", "check"),
        "evidence export --room": _measure(
            site, "evidence", "export", "--out", pack, "--room", slug
        ),
        "evidence export": _measure(site, "evidence", "export", "--out", pack),
        "verify": _measure(site, "verify", pack),
    }


def whole_log_table(runs: dict[str, dict[str, Run]]) -> Table:
    table = Table("Command", "Log", "Manifests", "Seconds", "Of the processor", "Peak MB")
    for command in runs["small"]:
        for size, of_size in runs.items():
            run = of_size[command]
            table.add_row(
                *(command, size, f"{run.manifests:,}", f"{run.seconds:.1f}"),
                *(f"{run.processor_seconds:.1f}", f"{run.peak_megabytes:.0f}"),
            )
    return table


def verification_table(runs: dict[str, dict[str, Run]]) -> Table:
    columns = ("verify /s a core", "Bare Ed25519 /s", "Ratio", "Peak MB")
    table = Table("Manifests", *columns, f"At least {VERIFICATION_TARGET}")
    for of_size in runs.values():
        run = of_size["verify"]
        rate = run.manifests / run.processor_seconds
        ratio = rate * run.bare_seconds
        table.add_row(
            *(f"{run.manifests:,}", f"{rate:,.0f}", f"{1 / run.bare_seconds:,.0f}"),
            *(f"{ratio:.2f}", f"{run.peak_megabytes:.0f}"),
            "yes" if ratio >= VERIFICATION_TARGET else "NO",
        )
    return table


def _measure(site: Site, *arguments: object) -> Run:
    """Run a command, and meanwhile sample bare Ed25519, so that both meet the same machine."""
    signer, message = Signer.generate(), os.urandom(MANIFEST_BYTES)
    signed, samples, peak_kb = signer.sign(message) + message, [], 0
    began = time.perf_counter()
    process = site.start(*MANAGE, *map(str, arguments))
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        before = time.thread_time()
        for _ in range(SAMPLE_SIGNATURES):
            crypto_sign_open(signed, signer.public_key)
        samples.append((time.thread_time() - before) / SAMPLE_SIGNATURES)
        peak_kb = max(peak_kb, status(process.pid, "VmHWM"))
        time.sleep(SAMPLE_EVERY_SECONDS)
    seconds, (_, code, usage), output = time.perf_counter() - began, ended, process.log.read_text()
    process.returncode = code
    assert code == 0, output
    return Run(
        int(re.search(r"([\d,]+) manifests", output)[1].replace(",", "")),
        seconds,
        usage.ru_utime + usage.ru_stime,
        peak_kb / 1024,
        sum(samples) / len(samples),
    )
