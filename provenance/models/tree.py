"""The Merkle tree over stored manifests, its signed checkpoints, and the checks made of it."""

from django.db import models

from provenance.models.log import Manifest
from provenance.verify.merkle import HASH_BYTES
from runtime.fields import StructField


class Sequencer(models.Model):
    """One row: how far the tree has got. Whoever appends to the tree locks it."""

    cursor = models.BigIntegerField(default=0, help_text="The highest manifest id in the tree.")
    gaps = StructField(
        list[tuple[int, int, int]],
        default=list,
        help_text="Ids below the cursor that may still commit: first, last, when noticed.",
    )

    def __str__(self) -> str:
        return f"up to manifest {self.cursor}"


class Leaf(models.Model):
    index = models.BigIntegerField(primary_key=True)
    manifest = models.OneToOneField(Manifest, models.DO_NOTHING, db_constraint=False)
    hash = models.BinaryField()
    parents = models.BinaryField(help_text="The subtrees that end with this leaf, lowest first.")

    class Meta:
        indexes = [models.Index(fields=["hash"], name="leaf_by_hash")]

    def __str__(self) -> str:
        return f"leaf {self.index}"

    def subtree_hash(self, height: int) -> bytes:
        return (bytes(self.hash) + bytes(self.parents))[height * HASH_BYTES :][:HASH_BYTES]


class Checkpoint(models.Model):
    size = models.BigIntegerField(db_index=True)
    note = models.TextField(help_text="The signed C2SP checkpoint.")
    key_id = models.CharField(max_length=16)
    signed_at_ms = models.BigIntegerField()

    def __str__(self) -> str:
        return f"checkpoint of {self.size} entries"


class IntegrityCheck(models.Model):
    """One run of `log check`."""

    finished_at_ms = models.BigIntegerField()
    rev = models.BigIntegerField()
    manifests = models.BigIntegerField()
    findings = StructField(list[str], default=list)

    def __str__(self) -> str:
        return f"check at revision {self.rev}"

    @property
    def ok(self) -> bool:
        return not self.findings
