"""What a manifest or a record came from, as a graph and as before-and-after tables."""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import OuterRef, Q, Subquery
from django.urls import reverse

from coordination.admin.display import diff, graph
from coordination.admin.display.graph import Graph, Node
from provenance.models import Manifest, Record
from rooms.models import Seat

MAX_NODES = 8
MAX_CHANGES = 10


class Change(NamedTuple):
    record: Record
    before: Record | None
    diff: diff.Diff


def record_url(address: str, rev: int | None = None) -> str:
    """An address as it stood at a revision, or as it stands now."""
    query = {"address": address, "rev": "" if rev is None else rev}
    return f"{reverse('admin:provenance_record_at')}?{urlencode(query)}"


def name_seats(manifests: Iterable[Manifest]) -> list[Manifest]:
    """Manifests hold no display names, so that erasing a seat removes its name everywhere."""
    named = list(manifests)
    ids = {manifest.acting_agent.removeprefix("participant:") for manifest in named}
    seats = Seat.objects.only("display_name").in_bulk(ids)
    for manifest in named:
        if seat := seats.get(manifest.acting_agent.removeprefix("participant:")):
            vars(manifest)["seat"] = seat.display_name
    return named


def changes(records: Sequence[Record]) -> list[Change]:
    """Each record beside the version that it replaced."""
    earlier = Record.objects.filter(address=OuterRef("address"), delta__lt=OuterRef("delta"))
    previous = Subquery(earlier.order_by("-delta", "-pk").values("pk")[:1])
    links = Record.objects.filter(pk__in=[r.pk for r in records]).annotate(previous=previous)
    before_pk = dict(links.values_list("pk", "previous"))
    loaded = Record.objects.in_bulk(filter(None, before_pk.values()))
    befores = [loaded.get(before_pk[record.pk]) for record in records]
    return [
        Change(record, before, diff.compare(_shown(before), _shown(record)))
        for record, before in zip(records, befores, strict=True)
    ]


def of_manifest(manifest: Manifest, written: Sequence[Record]) -> Graph:
    """Sources on the left, the call in the middle, what it wrote and its witnesses on the right."""
    document = manifest.document or {}
    steps = [(step["source"], step["rev"]) for step in document.get("provenance_trail", ())]
    wrote = [step for step in steps if manifest.is_write and step[1] == manifest.rev]
    cited = {address: rev for address, rev in steps if (address, rev) not in wrote}
    own = {address for address, _ in wrote}
    for record in written:
        cited |= {ref: manifest.rev for ref in record.refs if ref not in cited and ref not in own}
    sources = _versions(list(cited.items())[:MAX_NODES])
    ancestors, edges = _ancestors(sources.values(), known={*cited, *own})

    is_ok = manifest.outcome == Manifest.OK
    note = manifest.operation if is_ok else f"refused: {manifest.outcome}"
    call = Node("call", manifest.acting_agent, note, style="answer" if is_ok else "refused")
    inputs = _capped(
        "in", [_node("in", a, sources[a].rev if a in sources else r) for a, r in cited.items()]
    )
    outputs = _capped("out", [_node("out", address, rev) for address, rev in wrote])
    outputs += _witnesses(document.get("cohort_witnesses", ()), manifest.rev)
    edges += [(node.key, "call") for node in inputs] + [("call", node.key) for node in outputs]
    columns = [
        ("Derived from", ancestors),
        ("Relied on" if manifest.is_write else "Read", inputs),
        ("Call", [call]),
        ("Wrote" if wrote else "Witnesses", outputs),
    ]
    return graph.lay_out(columns, edges)


def of_record(record: Record) -> Graph:
    sources = _versions([(ref, record.rev) for ref in record.refs[:MAX_NODES]])
    ancestors, edges = _ancestors(sources.values(), known={*record.refs, record.address})
    inputs = _capped(
        "in", [_node("in", a, sources[a].rev if a in sources else record.rev) for a in record.refs]
    )
    this = Node("this", _name(record.address), f"revision {record.rev}", style="answer")
    edges += [(node.key, "this") for node in inputs]
    columns = [("Derived from", ancestors), ("Cites", inputs), ("This record", [this])]
    return graph.lay_out(columns, edges)


def _shown(record: Record | None) -> object:
    if record is None or record.content is None:
        return None
    if record.refs and isinstance(record.content, dict):
        return record.content | {"refs": "\n".join(record.refs)}
    return record.content


def _versions(wanted: Sequence[tuple[str, int]]) -> dict[str, Record]:
    """Each address as it stood at its revision, in one query."""
    latest = (
        Record.objects.filter(address=address, delta__lte=rev).order_by("-delta", "-pk")[:1]
        for address, rev in wanted
    )
    any_of = reduce(operator.or_, (Q(pk=Subquery(q.values("pk"))) for q in latest), Q(pk__in=()))
    return {record.address: record for record in Record.objects.filter(any_of)}


def _ancestors(
    sources: Iterable[Record], known: set[str]
) -> tuple[list[Node], list[tuple[str, str]]]:
    nodes, edges = {}, []
    for source in sources:
        for ref in source.refs:
            if ref not in known:
                nodes[ref] = _node("from", ref, source.rev, "as of revision")
                edges.append((nodes[ref].key, f"in {source.address}"))
    return _capped("from", list(nodes.values())), edges


def _witnesses(witnesses: Iterable[dict[str, Any]], rev: int) -> list[Node]:
    invariants: dict[str, list[str]] = {}
    for witness in witnesses:
        invariants.setdefault(witness["witness_row"], []).append(witness["invariant"])
    nodes = [
        Node(
            f"for {row}", _name(row), f"witness: {' '.join(held)}", record_url(row, rev), "witness"
        )
        for row, held in invariants.items()
    ]
    return _capped("for", nodes)


def _node(column: str, address: str, rev: int, at: str = "revision") -> Node:
    note = f"{address.partition(':')[0]}, {at} {rev}"
    return Node(f"{column} {address}", _name(address), note, record_url(address, rev))


def _name(address: str) -> str:
    return address.partition(":")[2].removeprefix("workspace/") or address


def _capped(column: str, nodes: list[Node]) -> list[Node]:
    if len(nodes) <= MAX_NODES:
        return nodes
    more = Node(column, f"{len(nodes) - MAX_NODES:,} more", "not drawn", style="more")
    return [*nodes[:MAX_NODES], more]
