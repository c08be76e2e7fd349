"""The keys that sign: private halves in files or the environment, public ones in the database."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings

from provenance import signing
from provenance.models import Head, Manifest, SigningKey
from provenance.signing import Signer
from provenance.verify import Keyring
from provenance.verify.keyring import history_entry
from runtime import canonical, clock, db
from runtime.errors import Conflict, Internal
from runtime.secret_files import write_secret

if TYPE_CHECKING:
    from provenance.calls import Call

VARIABLE = "COORDINATION_SIGNING_KEYS"


class KeyUnavailable(Internal):
    def __init__(self, message: str) -> None:
        super().__init__("signing.key_unavailable", message)


def ensure_first() -> None:
    """Make a key for a database that never had one. A lost key is never replaced."""
    with db.writing():
        Head.objects.select_for_update().get()
        if SigningKey.objects.exists():
            return
        if Manifest.objects.exists():
            raise KeyUnavailable("The log has no key history; restore the database from a backup.")
        _publish(_next_signer(), clock.now_ms())


def current() -> SigningKey:
    key = SigningKey.objects.filter(retired_at_ms=None).first()
    if key is None:
        raise KeyUnavailable("There is no signing key yet; `coordination serve` makes the first.")
    return key


def load_current() -> Signer:
    key = current()
    for signer in _supplied():
        if signer.public_text == key.public_key:
            return signer
    try:
        signer = Signer(signing.from_text(_path(key.key_id).read_text().strip()))
        if signer.public_text == key.public_key:
            return signer
        fault = "holds another key"
    except (OSError, ValueError):
        fault = "is missing or unreadable"
    raise KeyUnavailable(
        f"The signing key keys/{key.key_id}.key in the data directory {fault}, and {VARIABLE} "
        "does not supply it. Restore it from a backup, or run `coordination key rotate --lost`."
    )


def rotate(call: "Call", *, lost: bool = False) -> dict[str, Any]:
    """Sign with a new key from this revision on. Every process notices on its next request.

    The old key endorses the new one. If it is `lost` it cannot, and verifiers who trust only the
    old key have to be given the new one.
    """
    call.require("manage:log/keys")
    call.revision()
    old = current()
    endorser = None if lost else load_current()
    signer = _next_signer()
    old.retired_at_ms = call.now_ms
    old.save()
    entry = _publish(signer, call.now_ms, old.public_key, endorser)
    call.put(f"key:{signer.key_id}", entry)
    call.change_authority()
    return entry


def history() -> dict[str, Any]:
    """Every key there has been, oldest first, each entry signed by its own key."""
    entries = SigningKey.objects.order_by("number").values_list("entry", flat=True)
    return {"keys": [canonical.loads(entry.encode()) for entry in entries]}


def keyring() -> Keyring:
    return Keyring.of(*SigningKey.objects.values_list("public_key", flat=True))


def _publish(
    signer: Signer, now_ms: int, previous: str | None = None, endorser: Signer | None = None
) -> dict[str, Any]:
    entry = history_entry(signer, created_at_ms=now_ms, previous=previous, endorser=endorser)
    SigningKey.objects.create(
        key_id=signer.key_id,
        number=SigningKey.objects.count() + 1,
        public_key=signer.public_text,
        created_at_ms=now_ms,
        entry=canonical.dumps(entry).decode(),
    )
    return entry


def _next_signer() -> Signer:
    """Where keys come from the environment, a file would reach only one of the hosts."""
    if supplied := _supplied():
        for signer in supplied:
            if not SigningKey.objects.filter(pk=signer.key_id).exists():
                return signer
        raise Conflict(
            "key.none_unused",
            f"Every key in {VARIABLE} has been used. Add one from `coordination keygen` "
            "on every host, restart them, and rotate again.",
        )
    signer = Signer.generate()
    write_secret(_path(signer.key_id), signing.to_text(signer.seed))
    return signer


def _supplied() -> list[Signer]:
    try:
        return [Signer(signing.from_text(text.strip())) for text in settings.SIGNING_KEYS]
    except ValueError as error:
        raise KeyUnavailable(f"{VARIABLE} holds something that is not a key: {error}.") from None


def _path(key_id: str) -> Path:
    return Path(settings.DATA_DIR, "keys", f"{key_id}.key")
