# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes each channel as one continuous SigMF recording."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from .. import interrupts
from ..drafts import scratch_folder
from ..errors import GpudspError
from ..sources import Source, VectorSink, run_paths
from ..sources.formats import SampleType, sigmf_writer
from ..splitting import Result
from ..splitting.files import Drafts, check_targets
from .bank import Settings, iq_tuner
from .channels import Channel

_MOST_UNWRITTEN = 16384  # samples of a channel, which a full disk or a kill would lose


def record_iq(
    source: Source,
    channels: Sequence[Channel],
    settings: Settings,
    folder: Path,
    force: bool,
    tick: Callable[[], object],
) -> Result:
    """Read to the end. A source that cannot be read again keeps what a fault leaves."""

    def publish() -> None:
        drafts.finish(
            sigmf_writer.metadata(
                SampleType.parse("cf32"),
                rate,
                f"{each} from {Path(source.name).name}",
                centre=each.frequency,
                start_time=source.start_time,
            )
            for each in channels
        )
        check_targets(bases, source, force)  # the folder may have changed meanwhile
        drafts.publish()

    bases = [folder / name for name in _distinct([each.label() for each in channels])]
    check_targets(bases, source, force)
    block, rate = iq_tuner(source, channels, settings)
    source.block()  # now, so that a failure to unpack it is not blamed on the folder
    kept = ""
    try:
        with scratch_folder(folder, "receive") as scratch:
            drafts = Drafts(scratch, bases, np.complex64, _MOST_UNWRITTEN)
            try:
                sink = VectorSink(drafts.add, np.complex64, len(bases))
                run_paths(source, [(block, sink)], tick)
                if not drafts.samples:
                    raise GpudspError(
                        f"{source.name} is too short for one sample of a channel"
                    )
                publish()
            except (OSError, GpudspError):
                with interrupts.held(), suppress(OSError):
                    if source.is_endless and drafts.cut_back():
                        publish()
                        kept = f"; the first {drafts.samples / rate:.6g} s are kept"
                raise
    except OSError as error:
        raise GpudspError(f"cannot write to {folder}: {error.strerror}{kept}") from None
    centres = {base: each.frequency for base, each in zip(bases, channels, strict=True)}
    return Result(centres, rate, drafts.samples, block.device())


def _distinct(names: list[str]) -> list[str]:
    """Also on a file system that ignores letter case. No label has a +."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name.lower()] += 1
        number = seen[name.lower()]
        distinct.append(f"{name}+{number}" if number > 1 else name)
    return distinct
