import time
import uuid

from provenance.signing import Signer
from rooms.mandates import didkey

ACTIONS = ["choose", "discuss", "propose", "ask", "start_choosing", "close", "react"]


def mandate(signer=None, *, header=(), grp=(), **claims):
    """A mandate for every room, issued by the signer's `did:key` unless `iss` says otherwise."""
    signer = signer or Signer.generate()
    did, now = didkey.encode(signer.public_key), int(time.time())
    return signer.compact_jws(
        {"alg": "EdDSA", "typ": "grp-mandate+jwt", "kid": did, **dict(header)},
        {
            "iss": did,
            "sub": "urn:grp:agent:assistant",
            "jti": uuid.uuid4().urn,
            "nbf": now - 60,
            "exp": now + 600,
            "grp": {"rooms": ["*"], "actions": ACTIONS, "weight_cap": 1, **dict(grp)},
            **claims,
        },
    )
