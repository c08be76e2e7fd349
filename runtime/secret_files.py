import os
from pathlib import Path


def write_secret(path: Path, text: str) -> None:
    """Create a file that only its owner can read, durably, never over an existing one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())
