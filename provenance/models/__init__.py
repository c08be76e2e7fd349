from provenance.models.authority import Principal, SigningKey, Stop
from provenance.models.log import Delta, Head, Manifest, Record

__all__ = ["Delta", "Head", "Manifest", "Principal", "Record", "SigningKey", "Stop"]
