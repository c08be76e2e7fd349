from provenance.models.authority import Principal, SigningKey, Stop
from provenance.models.lineage import Citation
from provenance.models.log import Delta, Head, Manifest, Record
from provenance.models.retention import ErasedSpan, Erasure, Hold, Retention
from provenance.models.tree import Checkpoint, IntegrityCheck, Leaf, Sequencer

__all__ = [
    "Checkpoint",
    "Citation",
    "Delta",
    "ErasedSpan",
    "Erasure",
    "Head",
    "Hold",
    "IntegrityCheck",
    "Leaf",
    "Manifest",
    "Principal",
    "Record",
    "Retention",
    "Sequencer",
    "SigningKey",
    "Stop",
]
