"""Check a manifest, and that it belongs to the answer and the request it came with."""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET

from provenance import signing
from provenance.verify.errors import NotVerified
from provenance.verify.keyring import Keyring
from runtime import canonical

EXTENSION_URI = "https://coproduct.one/ext/provable-coordination/v1"


def verify_response(response: object, keys: Keyring, *, request: Any = UNSET) -> dict[str, Any]:
    """Return the manifest of a parsed JSON-RPC response or stream frame, or raise NotVerified.

    Pass the JSON-RPC `request` object to rule out a true answer to some other call.
    """
    if not isinstance(response, Mapping) or response.get("jsonrpc") != "2.0":
        raise NotVerified("This is not a JSON-RPC 2.0 response.")
    extensions = response.get("extensions")
    if not isinstance(extensions, Mapping) or EXTENSION_URI not in extensions:
        raise NotVerified("The response carries no manifest.")
    if ("result" in response) == ("error" in response):
        raise NotVerified("A response must hold either a result or an error.")
    answer = response["result" if "result" in response else "error"]
    manifest = verify_manifest(extensions[EXTENSION_URI], keys, result=answer)
    if request is not UNSET:
        forms = [request]
        if manifest.get("operation") == "SubscribeToTask" and isinstance(request, Mapping):
            # All subscribers get equal frames, so those leave out the id that tells them apart.
            forms.append({name: value for name, value in request.items() if name != "id"})
        _require_bound(manifest, "request", *forms)
    if ("result" in response) != (manifest.get("outcome") == "ok"):
        raise NotVerified("The response and its manifest disagree on whether the call succeeded.")
    return manifest


def verify_manifest(
    manifest: object,
    keys: Keyring,
    *,
    result: Any = UNSET,
    request: Any = UNSET,
    what: str = "The manifest",
) -> dict[str, Any]:
    """Check the signature, and the hashes of `result` and `request` where they are given."""
    if not isinstance(manifest, dict) or manifest.get("manifest_version") != "1":
        raise NotVerified(f"{what} is not a version 1 manifest.")
    keys.check(manifest, what)
    for name, value in ("result", result), ("request", request):
        if value is not UNSET:
            _require_bound(manifest, name, value)
    return manifest


def manifest_from_header(value: str) -> Any:
    """Decode a `Provenance-Manifest` header. The result is not verified yet."""
    try:
        return canonical.loads(signing.decode_base64(value.strip()))
    except ValueError:
        raise NotVerified("The header does not hold a base64url-encoded manifest.") from None


def _require_bound(manifest: Mapping[str, Any], name: str, *forms: object) -> None:
    try:
        digests = [canonical.sha(form) for form in forms]
    except canonical.NotCanonical as error:
        raise NotVerified(f"The {name} has no canonical form: {error}.") from None
    if manifest.get(f"{name}_sha") not in digests:
        raise NotVerified(f"The {name} is not the one that the manifest was signed for.")
