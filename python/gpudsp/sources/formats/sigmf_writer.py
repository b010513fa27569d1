# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes SigMF metadata, for all the commands' results."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ...gpudsp_python import version
from .sample_types import SampleType
from .sigmf import DATA, MOST_METADATA_BYTES

_PROGRAM = "gr-gpudsp"
_EXTENSION = {"name": "gpudsp", "version": "1.0.0", "optional": True}


class Annotation(NamedTuple):
    """A box in time and frequency."""

    start: int  # counted from the capture's first sample
    samples: int
    low: float | None  # Hz
    high: float | None
    label: str
    more: Mapping[str, object] = MappingProxyType({})  # fields of our own, unless None


def metadata(
    sample_type: SampleType,
    rate: float,
    description: str,
    *,
    centre: float | None,
    start_time: str | None,
    start_index: int = 0,
    annotations: Sequence[Annotation] = (),
    retunes: Iterable[tuple[int, float | None]] = (),
    retune_times: Mapping[int, str | None] = MappingProxyType({}),
    other_offset: int | None = None,
) -> bytes:
    """The .sigmf-meta file of one capture, and of one more for each of `retunes`: a
    sample, counted as an annotation's is, and its centre. `retune_times` are by sample.

    With `other_offset` it stands alone, and describes another recording's samples, which
    have that core:offset.
    """
    fields = {
        "core:datatype": sample_type.sigmf_name,
        "core:sample_rate": rate,
        "core:version": "1.2.0",
        "core:offset": other_offset,
        "core:metadata_only": None if other_offset is None else True,
        "core:recorder": f"{_PROGRAM} {version()}",
        "core:description": description,
        "core:extensions": [_EXTENSION] if any(a.more for a in annotations) else None,
    }
    starts = [
        (0, centre, start_time),
        *((start, hertz, retune_times.get(start)) for start, hertz in retunes),
    ]
    document = {
        "global": _stated(fields),
        "captures": [
            _stated(
                {
                    "core:sample_start": start_index + start,
                    "core:datetime": time,
                    "core:frequency": hertz,
                }
            )
            for start, hertz, time in starts
        ],
        "annotations": [
            _stated(
                {
                    "core:sample_start": start_index + each.start,
                    "core:sample_count": each.samples,
                    "core:freq_lower_edge": each.low,
                    "core:freq_upper_edge": each.high,
                    "core:label": each.label,
                    **{f"gpudsp:{key}": value for key, value in each.more.items()},
                }
            )
            for each in annotations
        ],
    }
    return json.dumps(document, indent=2).encode() + b"\n"


def is_ours_and_alone(path: Path) -> bool:
    """Whether `path` was written here with no samples, and is nobody's recording."""
    try:
        if not path.is_file() or path.stat().st_size > MOST_METADATA_BYTES:
            return False
        fields = json.loads(path.read_bytes())["global"]
        ours = fields["core:metadata_only"] and _PROGRAM in fields["core:recorder"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False
    return bool(ours) and not path.with_suffix(DATA).exists()


def _stated(fields: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value is not None}
