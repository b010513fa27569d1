# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF archives: a plain tar file, read in place, or a compressed tar or zip file."""

import logging
import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from ...errors import GpudspError
from .containers import COMPRESSIONS, TAR, ZIP
from .recording import Options, Recording, require_room
from .sigmf import META, Metadata

log = logging.getLogger(__name__)

_MOST_MEMBERS = 10_000
_PIECE_BYTES = 2**20
# What the libraries raise for a damaged file, or one with absurd numbers in its headers.
_FAULTS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError),
    *(OSError, ValueError, OverflowError, RuntimeError, MemoryError),
)


@dataclass(frozen=True)
class _Member:
    size: int
    entry: tarfile.TarInfo | zipfile.ZipInfo
    metadata: Metadata | None = None


def describe(path: Path, kind: str, options: Options) -> Recording:
    """Describe the one recording in an archive of a kind that `containers` names."""
    with _reading(path, kind):
        members = dict(_zip_members(path) if kind == ZIP else _tar_members(path, kind))
    metas = {name: each.metadata for name, each in members.items() if each.metadata}
    if not metas:
        raise GpudspError(
            f"{path} is a {kind} archive that holds no SigMF recording; unpack it first"
        )
    if len(metas) > 1:
        raise GpudspError(
            f"{path} holds {len(metas)} recordings, not one; unpack it and name a "
            f"{META} file"
        )
    ((name, meta),) = metas.items()
    dataset = meta.dataset(name)
    data = members.get(name.with_name(dataset))
    if data is None:
        raise GpudspError(f"{path}: its samples, {dataset}, are not in the archive")
    if (
        kind == TAR
        and isinstance(data.entry, tarfile.TarInfo)
        and not data.entry.issparse()
    ):
        is_last = data is list(members.values())[-1]
        size = _true_size(path, data.entry) if is_last else data.size
        return meta.describe(path, data.entry.offset_data, size, options)
    require_room(str(path), data.size)
    recording = meta.describe(path, 0, data.size, options)
    return replace(recording, unpack=lambda _: _unpack(path, kind, data))


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    forms = {TAR: "uncompressed tar", ZIP: "readable zip"}
    try:
        yield
    except _FAULTS as error:
        form = forms.get(kind, f"{kind}-compressed tar")
        raise GpudspError(
            f"{path} is not a whole, {form} archive: {error!s:.80}"
        ) from None


def _is_metadata(name: PurePosixPath) -> bool:
    # macOS adds a `._` twin of each file, for its attributes.
    return name.suffix.lower() == META and not name.name.startswith("._")


def _zip_members(path: Path) -> Iterator[tuple[PurePosixPath, _Member]]:
    with zipfile.ZipFile(path) as archive:
        meta = None
        for entry in archive.infolist():
            name = PurePosixPath(entry.filename)
            if _is_metadata(name):
                meta = meta or Metadata(str(path), archive.open(entry), entry.file_size)
            yield (
                name,
                _Member(entry.file_size, entry, meta if _is_metadata(name) else None),
            )


def _tar_members(path: Path, kind: str) -> Iterator[tuple[PurePosixPath, _Member]]:
    try:
        archive = tarfile.open(path)  # noqa: SIM115
    except tarfile.ReadError:
        if kind in COMPRESSIONS:
            raise GpudspError(
                f"{path} is compressed with {kind}; unpack it first"
            ) from None
        raise tarfile.ReadError("it does not start as one") from None
    with archive:
        meta = None
        for count, entry in enumerate(archive):
            if entry.size < 0 or count == _MOST_MEMBERS:
                raise ValueError(
                    f"a size is negative, or it has over {_MOST_MEMBERS} files"
                )
            if kind in COMPRESSIONS:
                require_room(str(path), entry.size)  # lest it is unpacked to be skipped
            name = PurePosixPath(entry.name)
            text = archive.extractfile(entry) if entry.isfile() else None
            if text and _is_metadata(name):
                meta = meta or Metadata(str(path), text, entry.size)
                yield name, _Member(entry.size, entry, meta)
            elif text:
                yield name, _Member(entry.size, entry)
                if meta and kind == TAR and archive.offset > path.stat().st_size:
                    return  # cut off in its samples, which are still good
        # A checksum is tested only when the end is reached.
        while kind in COMPRESSIONS and archive.fileobj.read(_PIECE_BYTES):
            pass


def _true_size(path: Path, last: tarfile.TarInfo) -> int:
    """A recorder fills in the size on closing, so one that is killed leaves it wrong."""
    rest = path.stat().st_size - last.offset_data
    if last.size == 0:
        with path.open("rb") as file:
            file.seek(last.offset_data)
            behind = file.read(2 * tarfile.RECORDSIZE)
        if len(behind) == rest and not any(behind):
            return 0  # only the archive's own ending
    elif last.size <= rest:
        return last.size
    log.warning("%s is unfinished; reading its samples to the end of the file", path)
    return rest


def _unpack(path: Path, kind: str, data: _Member) -> IO[bytes]:
    with ExitStack() as on_failure, ExitStack() as reading:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        with _reading(path, kind):
            if isinstance(data.entry, zipfile.ZipInfo):
                packed = reading.enter_context(zipfile.ZipFile(path)).open(data.entry)
            else:
                member = reading.enter_context(tarfile.open(path)).extractfile(data.entry)
                assert member is not None
                packed = member
        while True:
            with _reading(path, kind):
                piece = packed.read(_PIECE_BYTES)
            if not piece:
                break
            copy.write(piece)
        copy.flush()
        on_failure.pop_all()
    return copy
