"""Read a pack's files in flat memory, trusting nothing about the zip. Nothing is extracted."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import IO

from provenance.verify.errors import NotVerified
from provenance.verify.pack_format import INDEX, FileEntry

MAX_ENTRIES = 100
# Above the largest record that a server writes: a receipt, or a gateway task.
MAX_PIECE_BYTES = 64 * 1024 * 1024

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
_FILE_MANAGER_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db"}


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise NotVerified(f"The file is not a readable zip: {error}.") from None
        self._members = _members(self._zip.infolist())
        self._expected: Mapping[str, FileEntry] = {}

    def expect(self, files: Mapping[str, FileEntry]) -> None:
        """From now on, a file that is read to its end must be the one that the index lists."""
        if extra := self._members.keys() - files.keys() - {INDEX}:
            raise NotVerified(f"The pack holds {min(extra)!r}, which its index does not list.")
        for name, entry in files.items():
            if (size := self._member(name).file_size) != entry.bytes:
                raise NotVerified(
                    f"{name!r} was changed after the export: "
                    f"it has {size:,} bytes and the signed index says {entry.bytes:,}."
                )
        self._expected = files

    def read(self, name: str) -> bytes:
        if self._member(name).file_size > MAX_PIECE_BYTES:
            raise NotVerified(f"{name!r} is larger than {MAX_PIECE_BYTES >> 20} MiB.")
        return b"".join(self.lines(name))

    def lines(self, name: str) -> Iterator[bytes]:
        digest = hashlib.sha256()
        try:
            with io.BufferedReader(self._zip.open(self._member(name)), 1 << 16) as stream:  # type: ignore[type-var]
                while line := stream.readline(MAX_PIECE_BYTES + 1):
                    if len(line) > MAX_PIECE_BYTES:
                        raise NotVerified(f"{name!r} has a line over {MAX_PIECE_BYTES >> 20} MiB.")
                    digest.update(line)
                    yield line
        except _DAMAGE as error:
            raise NotVerified(f"{name!r} cannot be read from the zip: {error}.") from None
        if name in self._expected and digest.hexdigest() != self._expected[name].sha256:
            raise NotVerified(f"{name!r} was changed after the export.")

    def _member(self, name: str) -> zipfile.ZipInfo:
        if name not in self._members:
            raise NotVerified(f"The pack has no {name!r}.")
        return self._members[name]


def _members(entries: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    """Files by name. A pack that was unzipped and zipped again may sit inside one folder."""
    if len(entries) > MAX_ENTRIES:
        raise NotVerified(f"The zip has more than {MAX_ENTRIES} entries, so it is not a pack.")
    members = {}
    for entry in entries:
        name = entry.filename.replace("\\", "/")
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or ":" in name:
            raise NotVerified(f"The zip entry {name!r} points outside the pack.")
        if name.endswith("/") or _FILE_MANAGER_LITTER.intersection(path.parts):
            continue
        if name in members:
            raise NotVerified(f"The zip holds {name!r} twice.")
        # zipfile bounds the output of these two methods only.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotVerified(f"The zip entry {name!r} uses a compression other than deflate.")
        members[name] = entry
    folder = next((n.removesuffix(INDEX) for n in members if n.endswith(f"/{INDEX}")), "")
    if all(name.startswith(folder) for name in members):
        return {name.removeprefix(folder): entry for name, entry in members.items()}
    return members
