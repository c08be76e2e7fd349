from provenance.export.pack import write_pack

__all__ = ["write_pack"]
