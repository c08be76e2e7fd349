"""Signed tree heads in the C2SP format (c2sp.org/tlog-checkpoint and c2sp.org/signed-note)."""

import base64
import re
from dataclasses import dataclass
from hashlib import sha256

from provenance import signing
from provenance.verify.errors import NotVerified
from provenance.verify.keyring import Keyring

ED25519 = b"\x01"

_NOTE = re.compile(
    r"(?P<text>(?P<origin>.+)\n(?P<size>0|[1-9][0-9]{0,17})\n(?P<root>[A-Za-z0-9+/]{43}=)\n(.+\n)*)"
    r"\n(?P<signatures>(— \S+ \S+\n){1,100})"
)


@dataclass(frozen=True)
class TreeHead:
    origin: str
    size: int
    root: bytes


def sign(head: TreeHead, signer: signing.Signer) -> str:
    text = f"{head.origin}\n{head.size}\n{base64.b64encode(head.root).decode()}\n"
    signature = _key_hint(head.origin, signer.public_key) + signer.sign(text.encode())
    return f"{text}\n— {head.origin} {base64.b64encode(signature).decode()}\n"


def verify(note: str, keys: Keyring, what: str = "The checkpoint") -> TreeHead:
    """Read a checkpoint that one of `keys` signed, ignoring any other signatures on it."""
    match = _NOTE.fullmatch("\n".join(note.strip().splitlines()) + "\n")
    if match is None:
        raise NotVerified(f"{what} is not a signed checkpoint.")
    origin, text = match["origin"], match["text"].encode()
    by_hint = {_key_hint(origin, key): key for key in keys}
    for line in match["signatures"].splitlines():
        _, name, encoded = line.split(" ")
        try:
            signature = signing.decode_base64(encoded)
        except ValueError:
            raise NotVerified(f"{what} has a signature line that is not base64.") from None
        if name == origin and (key := by_hint.get(signature[:4])):
            if not signing.verify(key, text, signature[4:]):
                raise NotVerified(f"{what} was changed after it was signed.")
            return TreeHead(origin, int(match["size"]), base64.b64decode(match["root"]))
    raise NotVerified(f"{what} was not signed by a trusted key.")


def _key_hint(name: str, public_key: bytes) -> bytes:
    return sha256(name.encode() + b"\n" + ED25519 + public_key).digest()[:4]
