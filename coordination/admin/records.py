"""Records: any address's history, and its state at any revision."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase

from coordination import roles
from coordination.admin import checking, trails
from coordination.admin.forms import MAX_KEY, Filters, optional
from coordination.admin.paging import Listing
from coordination.admin.sections import Section, exact_bytes, url_of
from provenance import erased
from provenance.models import Head, Manifest, Record
from runtime.errors import Gone

HISTORY_ROWS = 12
MAX_SORTED = 2000


class RecordFilters(Filters):
    lookups = {"rev": "delta"}

    q = optional("Address", "A whole address, or how it starts")
    rev = forms.IntegerField(label="Revision", required=False, min_value=0, max_value=MAX_KEY)

    is_by_address = False

    def listing(self, every: QuerySet[Any]) -> Listing[Any]:
        """Too many matches to sort by age are listed as their index has them."""
        rows = self.narrow(every)
        if not self.cleaned_data["q"] or not rows[MAX_SORTED:].exists():
            return Listing(every, rows)
        self.is_by_address = not self._is_whole_address
        return Listing(every, rows, "address" if self.is_by_address else "delta_id")

    @cached_property
    def _is_whole_address(self) -> bool:
        return Record.objects.filter(address=self.cleaned_data["q"]).exists()

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = super().narrow(rows)
        if not (start := self.cleaned_data["q"]):
            return rows
        if self._is_whole_address:
            return rows.filter(address=start)
        return rows.filter(Q(address__gte=start, address__lt=start + "\U0010ffff"))


class Lookup(forms.Form):
    address = forms.CharField(strip=False)
    rev = forms.IntegerField(required=False, min_value=0, max_value=MAX_KEY)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A row's id may hold NUL, which form fields refuse by default.
        self.fields["address"].validators = []


def authors(records: list[Record]) -> list[tuple[Record, Manifest | None]]:
    """Each record with the manifest that signed it."""
    writes = Manifest.objects.filter(is_write=True, rev__in={record.rev for record in records})
    by_rev = {manifest.rev: manifest for manifest in trails.name_seats(writes.defer("body"))}
    return [(record, by_rev.get(record.rev)) for record in records]


@admin.register(Record)
class Records(Section[Record]):
    templates = "records"
    lede = "Every version of everything in the log. Nobody can edit or delete one here."
    view_permission = roles.VIEW_EVIDENCE
    filters = RecordFilters

    def extra_pages(self) -> dict[str, Callable[..., HttpResponseBase]]:
        return {"at": self._at, "<int:pk>/bytes": self._bytes}

    def list_context(self, request: HttpRequest, rows: list[Record]) -> dict[str, Any]:
        for record, manifest in authors(rows):
            vars(record)["manifest"] = manifest
        return {}

    def detail_context(self, request: HttpRequest, row: Record) -> dict[str, Any]:
        context: dict[str, Any] = {"title": row.address or "Erased record"}
        context["manifest"] = manifest = authors([row])[0][1]
        unsigned = "No manifest signs this revision."
        context["problem"] = checking.standing(manifest).problem if manifest else unsigned
        if row.body is None or context["problem"]:
            return context
        versions = Record.objects.filter(address=row.address).defer("body").order_by("-delta")
        history = list(versions[: HISTORY_ROWS + 1])
        return context | {
            "change": trails.changes([row])[0],
            "graph": trails.of_record(row) if row.refs else None,
            "history": authors(history[:HISTORY_ROWS]),
            "has_more_history": len(history) > HISTORY_ROWS,
            "is_current": history[0].rev == row.rev,
        }

    def _at(self, request: HttpRequest) -> HttpResponse:
        form = Lookup(request.GET)
        why = "Give an address and, if you like, a revision from 0 up."
        if form.is_valid():
            address, rev, head = *form.cleaned_data.values(), Head.objects.get().rev
            rev = head if rev is None else rev
            versions = Record.objects.filter(address=address, delta__lte=rev)
            try:
                erased.refuse_replay(address, rev)
            except Gone as gone:
                why = gone.message
            else:
                if rev > head:
                    why = f"The log has only reached revision {head}."
                elif record := versions.order_by("delta", "pk").last():
                    return HttpResponseRedirect(url_of(record))
                else:
                    why = f"Nothing stood at this address at revision {rev}."
        asked = request.GET.get("address")
        return self.page(request, "absent", title=asked or "Record", address=asked, why=why)

    def _bytes(self, request: HttpRequest, pk: int) -> HttpResponse:
        return exact_bytes(self.find(request, pk).body, f"record-{pk}.json")
