# SPDX-License-Identifier: GPL-3.0-or-later
"""A scan's events as SigMF metadata that stands without its samples."""

import json
from pathlib import Path, PurePath
from typing import Any

from gnuradio import gpudsp

from ..errors import printable
from ..sources import Source
from ..sources.formats.sigmf import DATA, MOST_METADATA_BYTES
from .result import Event

_PROGRAM = "gr-gpudsp"


def describe_source(source: Source) -> dict[str, Any]:
    """The metadata of the samples that `source` gives, with no annotations yet."""
    sample_type = source.sample_type
    return {
        "global": {
            "core:datatype": sample_type.name + ("_le" if sample_type.bits > 8 else ""),
            "core:sample_rate": source.rate,
            "core:version": "1.2.0",
            "core:offset": source.file_index,
            "core:metadata_only": True,
            "core:recorder": f"{_PROGRAM} {gpudsp.version()}",
            "core:description": f"Events in {printable(PurePath(source.name).name)}",
        },
        "captures": [source.sigmf_capture(source.start_index, source.centre)],
    }


def annotate(described: dict[str, Any], events: list[Event]) -> bytes:
    """The text of the metadata file."""
    first = described["captures"][0]["core:sample_start"]
    annotations = [
        {
            "core:sample_start": first + event.start,
            "core:sample_count": event.samples,
            "core:freq_lower_edge": event.low,
            "core:freq_upper_edge": event.high,
            "core:label": "steady" if event.steady else "burst",
        }
        for event in events
    ]
    return json.dumps(described | {"annotations": annotations}, indent=2).encode() + b"\n"


def is_from_a_scan(path: Path) -> bool:
    """Whether `path` is such a file, and not the metadata of somebody's recording."""
    try:
        if not path.is_file() or path.stat().st_size > MOST_METADATA_BYTES:
            return False
        fields = json.loads(path.read_bytes())["global"]
        ours = fields["core:metadata_only"] and _PROGRAM in fields["core:recorder"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False
    return bool(ours) and not path.with_suffix(DATA).exists()
