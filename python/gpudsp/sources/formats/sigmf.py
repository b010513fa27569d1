# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads SigMF metadata, and recordings that are a pair of files."""

import json
import logging
import os
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, Any

from ...errors import GpudspError, Option
from ...quantities import MOST_HERTZ
from . import names
from .recording import MOST_CHANNELS, Capture, Options, Recording, whole_samples
from .sample_types import SampleType

log = logging.getLogger(__name__)

META, DATA, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"
MOST_METADATA_BYTES = 2**28
_MOST_COUNT = 2**63 - 1  # the schema's limit
_MOST_NAME = 255
_RATE = "core:sample_rate"
_CAPTURE_RATE, _USED_BITS = "sdrangel:sample_rate", "sdrangel:rx_bits"


def describe_pair(path: Path, options: Options) -> Recording | None:
    """Describe the pair that `path` is either file of, if there is one."""
    is_meta = path.suffix.lower() == META
    meta_path = path if is_meta else path.with_name(_twin(path, META))
    if not is_meta and not _exists(meta_path):
        return None
    with meta_path.open("rb") as file:
        meta = Metadata(str(meta_path), file, meta_path.stat().st_size)
    data = meta_path.with_name(meta.dataset(meta_path))
    if not is_meta and data.name != path.name:
        return None
    if not _exists(data):
        packed = (f"{data.name}.{end}" for end in ("gz", "xz", "bz2", "zst", "zip"))
        found = next((name for name in packed if _exists(data.with_name(name))), None)
        place = f"compressed; unpack {found} first" if found else "not beside it"
        raise GpudspError(f"{meta_path}: its samples, {data.name}, are {place}")
    recording = meta.describe(data, 0, data.stat().st_size, options)
    return replace(recording, metadata=meta_path)


def _exists(path: Path) -> bool:
    """A name that is made by adding to another may be too long to exist."""
    return len(os.fsencode(path.name)) <= _MOST_NAME and path.is_file()


def _text(value: object) -> str:
    """A field as text. Printing a list could recurse as deeply as it is nested."""
    if isinstance(value, list | dict):
        return "[...]" if isinstance(value, list) else "{...}"
    return str(value)


def _twin(path: PurePath, suffix: str) -> str:
    return path.stem + (suffix.upper() if path.suffix.isupper() else suffix)


class Metadata:
    """The fields of a metadata file that place the samples, checked as they are used."""

    def __init__(self, name: str, file: IO[bytes], size: int) -> None:
        self._name = name
        if size > MOST_METADATA_BYTES:
            raise self._error(f"the metadata has {size} bytes, and the limit is 256 MiB")
        text = file.read(size)
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise self._error(f"the metadata is not valid JSON: {error}") from None
        if not isinstance(document, dict) or not isinstance(document.get("global"), dict):
            raise self._error('the metadata has no "global" object')
        self._global: dict[str, Any] = document["global"]
        self._captures = document.get("captures") or [{"core:sample_start": 0}]
        if not isinstance(self._captures, list) or not all(
            isinstance(capture, dict) for capture in self._captures
        ):
            raise self._error('"captures" must be a list of objects')

    def dataset(self, meta_path: PurePath) -> str:
        """The name of the file that holds the samples."""
        stated = self._global.get("core:dataset")
        dataset: str = stated or _twin(meta_path, DATA)
        is_text = isinstance(dataset, str) and dataset.isprintable()
        if stated and not (is_text and PurePath(dataset).name == dataset):
            raise self._wrong("core:dataset", dataset, "a file name with no folder")
        return dataset

    def describe(self, path: Path, start: int, size: int, options: Options) -> Recording:
        """Describe the dataset that takes `size` bytes of `path` from `start`."""
        sample_type = options.format or self._sample_type()
        channels = self._count(self._global, "core:num_channels", 1)
        if not 1 <= channels <= MOST_CHANNELS:
            raise self._wrong("core:num_channels", channels, f"1 to {MOST_CHANNELS}")
        end = start + size - self._count(self._global, "core:trailing_bytes", 0)
        first = self._count(self._global, "core:offset", 0)
        captures = self._locate(start, end, channels * sample_type.size, first, options)
        # A capture's own rate overrides the global one, which SDRangel does not update.
        rate = options.rate
        if not rate and not all(capture.rate for capture in captures):
            rate = self._hertz(self._global, _RATE, 1, "rate") or names.rate(self._name)
        return Recording(
            self._name,
            path,
            sample_type,
            rate or captures[0].rate or 0.0,
            captures,
            channels,
            first_index=first,
        )

    def _sample_type(self) -> SampleType:
        datatype = self._global.get("core:datatype")
        if datatype is None:
            raise self._error("core:datatype is missing; give ", Option("format"))
        try:
            stored = SampleType.parse(_text(datatype))
        except GpudspError as error:
            raise self._error(*error.args) from None
        bits = self._count(self._global, _USED_BITS, stored.bits)
        if bits == 0:
            raise self._wrong(_USED_BITS, bits, "16 or 24")
        is_padded = stored.kind == "i" and bits < stored.bits
        return replace(stored, used_bits=bits) if is_padded else stored

    def _locate(
        self, offset: int, end: int, frame_size: int, first: int, options: Options
    ) -> tuple[Capture, ...]:
        starts = [self._count(c, "core:sample_start", 0) for c in self._captures]
        if starts != sorted(starts):
            raise self._error("the captures are not in order of core:sample_start")
        # Indices include core:offset, but some writers count from the file's start.
        if starts[0] < first:
            starts = [first + start for start in starts]
        if skipped := starts[0] - first:
            log.warning(
                "%s: the %d samples before the first capture are left out",
                self._name,
                skipped,
            )
        offset += skipped * frame_size

        captures = []
        for index, fields in enumerate(self._captures):
            header = self._count(fields, "core:header_bytes", 0)
            if header > max(end, 0):
                raise self._wrong("core:header_bytes", header, "within the file")
            offset = min(offset + header, max(end, 0))
            size = max(end - offset, 0)
            if index + 1 < len(starts):
                size = min(size, (starts[index + 1] - starts[index]) * frame_size)
            centre = self._centre(fields, options)
            rate = None if options.rate else self._hertz(fields, _CAPTURE_RATE, 1, "rate")
            samples = whole_samples(self._name, size, frame_size)
            time = _text(fields.get("core:datetime") or "") or None
            captures.append(Capture(offset, samples, centre, time, starts[index], rate))
            offset += size
        if len(captures) > 1 and not captures[-1].samples:
            log.warning("%s: the samples end before the last capture begins", self._name)
        return tuple(captures)

    def _count(self, fields: dict[str, Any], key: str, default: int) -> int:
        value = fields.get(key)
        if value is None:
            return default
        if type(value) not in (int, float) or not 0 <= value <= _MOST_COUNT or value % 1:
            raise self._wrong(key, value, "a whole number from 0 to 2^63 - 1")
        return int(value)

    def _centre(self, fields: dict[str, Any], options: Options) -> float | None:
        # Good values are kept under --freq too, as it cannot stand for several tunings.
        try:
            return self._hertz(fields, "core:frequency", -MOST_HERTZ, "freq")
        except GpudspError:
            if options.freq is None:
                raise
            return None

    def _hertz(
        self, fields: dict[str, Any], key: str, least: float, option: str
    ) -> float | None:
        value = fields.get(key)
        if value is None:
            return None
        if type(value) not in (int, float) or not least <= value <= MOST_HERTZ:
            allowed = f"a number from {least:g} to {MOST_HERTZ:g}, or give "
            raise self._wrong(key, value, allowed, Option(option))
        return float(value)

    def _wrong(self, key: str, value: object, *allowed: str | Option) -> GpudspError:
        text = _text(value) if isinstance(value, list | dict) else json.dumps(value)
        return self._error(f"{key} is {text:.60}; it must be ", *allowed)

    def _error(self, *parts: str | Option) -> GpudspError:
        return GpudspError(f"{self._name}: ", *parts)
