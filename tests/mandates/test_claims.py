import pytest
from hypothesis import given
from hypothesis import strategies as st

from provenance.signing import Signer
from rooms.mandates import didkey
from rooms.mandates.claims import Presented
from runtime.errors import Unauthenticated
from tests.mandates.issuing import mandate

# The did:key method's test vector for a seed of zeros.
ZERO_SEED_DID = "did:key:z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp"


def test_did_key_matches_the_published_vector():
    assert didkey.encode(Signer(bytes(32)).public_key) == ZERO_SEED_DID


@given(st.binary(min_size=32, max_size=32))
def test_any_key_survives_its_did(key):
    assert didkey.decode(didkey.encode(key)) == key


@pytest.mark.parametrize(
    "did", ["", "did:key:z", ZERO_SEED_DID + "1", ZERO_SEED_DID.replace("6Mk", "6LS"), "did:web:a"]
)
def test_other_identifiers_hold_no_key(did):
    assert didkey.decode(did) is None


@pytest.mark.parametrize(
    "change",
    [
        {"header": {"alg": "none"}},
        {"header": {"typ": "JWT"}},
        {"header": {"crit": ["b64"]}},
        {"grp": {"trust_stage": 3}},
        {"grp": {"rooms": "*"}},
        {"exp": "tomorrow"},
        {"sub": "a\x00b"},
        {"padding": "x" * 20_000},
    ],
)
def test_a_mandate_of_the_wrong_shape_is_malformed(change):
    with pytest.raises(Unauthenticated, match="not a mandate"):
        Presented.parse(mandate(**change))


@given(st.lists(st.text(), max_size=4))
def test_arbitrary_text_is_malformed(parts):
    with pytest.raises(Unauthenticated, match="not a mandate"):
        Presented.parse(".".join(parts))


def test_only_the_signing_key_verifies_it():
    signer = Signer.generate()
    presented = Presented.parse(mandate(signer, sub="ana"))
    assert presented.verified_by(signer.public_key).sub == "ana"
    with pytest.raises(Unauthenticated, match="signature is wrong"):
        presented.verified_by(Signer.generate().public_key)
