"""Which keys a verifier trusts, and the signed history that carries trust across rotations."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import msgspec

from provenance import signing
from provenance.verify.errors import NotVerified, shaped

# The last character has four spare bits. Left free, one signature would have sixteen spellings.
_SIGNATURE = re.compile(r"ed25519:[\w+/-]{85}[AQgw](==)?", re.ASCII)


class KeyEntry(msgspec.Struct):
    key_id: str
    public_key: str
    created_at_ms: int
    previous: str | None
    endorsement: str | None


class _History(msgspec.Struct):
    keys: list[dict[str, Any]]


class Keyring:
    def __init__(self, public_keys: Iterable[bytes] = ()) -> None:
        self._by_id = {signing.key_id(key): key for key in public_keys}

    @classmethod
    def of(cls, *texts: str) -> Self:
        """Trust keys written as `ed25519:…`. Raises ValueError for anything else."""
        return cls(signing.from_text(text) for text in texts)

    @classmethod
    def from_history(cls, history: object, pinned: Iterable[bytes] | None = None) -> Self:
        """Trust the `pinned` keys and those they vouch for; with None, every key in the history.

        A key vouches for the one before it by naming it, and for the one after it by endorsing it.
        """
        chain = _read_chain(history)
        trusted = {key for key, _ in chain} if pinned is None else set(pinned)
        inherited = False
        for key, endorsed in chain:
            inherited = key in trusted or (inherited and endorsed)
            if inherited:
                trusted.add(key)
        newest = max((at for at, (key, _) in enumerate(chain) if key in trusted), default=0)
        return cls(trusted.union(key for key, _ in chain[:newest]))

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)

    def check(self, document: Mapping[str, Any], what: str) -> None:
        """Require that the key which `document` names in `key_id` is trusted and signed it."""
        key_id, signature = document.get("key_id"), document.get("signature")
        if not isinstance(key_id, str) or not isinstance(signature, str) or not signature:
            raise NotVerified(f"{what} is not signed.")
        if (key := self._by_id.get(key_id)) is None:
            raise NotVerified(
                f"{what} names a different key, {key_id[:32]!r}, "
                f"from the trusted {', '.join(sorted(self._by_id)) or 'none'}."
            )
        if not _SIGNATURE.fullmatch(signature) or not signing.is_signed_by(key, document):
            raise NotVerified(f"{what} was changed after it was signed.")


def history_entry(
    signer: signing.Signer,
    *,
    created_at_ms: int,
    previous: str | None = None,
    endorser: signing.Signer | None = None,
) -> dict[str, Any]:
    """Introduce a key. `endorser` is the previous key, unless there is none or it was lost."""
    endorsement = endorser.signed(_succession(signer.public_text)) if endorser else {}
    entry = KeyEntry(
        signer.key_id, signer.public_text, created_at_ms, previous, endorsement.get("signature")
    )
    return signer.signed(msgspec.structs.asdict(entry))


def _succession(public_key: str) -> dict[str, str]:
    return {"successor_key": public_key}


def _read_chain(history: object) -> list[tuple[bytes, bool]]:
    """Each key, oldest first, and whether its predecessor endorsed it."""
    chain: list[tuple[bytes, bool]] = []
    previous = None
    for number, document in enumerate(shaped(history, _History, "The key history").keys, 1):
        what = f"Entry {number} of the key history"
        entry = shaped(document, KeyEntry, what)
        try:
            key = signing.from_text(entry.public_key)
        except ValueError as error:
            raise NotVerified(f"{what} is malformed: {error}.") from None
        Keyring([key]).check(document, what)
        if entry.previous != previous:
            raise NotVerified(f"{what} does not follow the entry before it.")
        endorsement = {**_succession(entry.public_key), "signature": entry.endorsement}
        chain.append((key, bool(chain) and signing.is_signed_by(chain[-1][0], endorsement)))
        previous = entry.public_key
    return chain
