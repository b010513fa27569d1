# SPDX-License-Identifier: GPL-3.0-or-later
"""Channelizes a source in one pass, in memory that does not depend on its length."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import gpudsp

from ..drafts import scratch_folder
from ..errors import GpudspError, block_errors
from ..sources import Source, VectorSink, run_paths
from ..sources.formats import SampleType, sigmf_writer
from .files import Drafts, check_targets
from .plan import Plan


@dataclass(frozen=True)
class Result:
    """What `split` wrote."""

    centres: dict[Path, float]  # Hz, by each recording's path with no suffix
    rate: float
    samples: int  # in each recording
    device: str


def split(
    source: Source,
    plan: Plan,
    folder: Path,
    force: bool = False,
    progress: Callable[[int], object] = lambda samples: None,
) -> Result:
    """Read to the end, and write each chosen channel into `folder`, which must exist.

    `progress` is told now and then how many samples have been read. Nothing is replaced
    without `force`, or before every channel is complete.
    """
    chosen = plan.chosen(source.rate, source.centre or 0.0)
    digits = len(str(plan.channels - 1))
    bases = [folder / f"channel_{number:0{digits}}" for number in chosen]
    check_targets(bases, source, force)
    decimation = plan.decimation or plan.channels
    if source.samples is not None:
        _check_length(source.name, source.samples, decimation)

    block = _make_channelizer(source, plan, chosen)
    rate = source.rate / decimation
    written_type = SampleType(True, "f", max(source.sample_type.bits, 32))
    dtype = np.dtype(f"<c{written_type.size}")
    source.block()  # now, so that a failure to unpack it is not blamed on the folder
    try:
        with scratch_folder(folder, "split") as scratch:
            drafts = Drafts(scratch, bases, dtype)
            sink = VectorSink(drafts.add, dtype, len(chosen))
            run_paths(source, [(block, sink)], lambda: progress(source.position()))
            _check_length(source.name, source.position(), decimation)
            if drafts.samples != (due := source.position() // decimation):
                raise GpudspError(
                    f"the flowgraph ended at sample {drafts.samples} of {due}"
                )
            offsets = block.frequencies(source.rate)
            centres = [(source.centre or 0.0) + float(offset) for offset in offsets]
            drafts.finish(
                sigmf_writer.metadata(
                    written_type,
                    rate,
                    _describe(source, plan, number),
                    centre=centre,
                    start_time=source.start_time,
                )
                for number, centre in zip(chosen, centres, strict=True)
            )
            check_targets(bases, source, force)  # the folder may have changed meanwhile
            drafts.publish()
    except OSError as error:
        raise GpudspError(f"cannot write to {folder}: {error.strerror}") from None
    written = dict(zip(bases, centres, strict=True))
    return Result(written, rate, drafts.samples, block.device())


def _make_channelizer(source: Source, plan: Plan, chosen: list[int]) -> Any:
    with block_errors():
        return gpudsp.channelizer(
            channels=plan.channels,
            decimation=plan.decimation,
            taps=gpudsp.channelizer_taps(plan.channels, plan.taps_per_channel),
            channel_map=chosen,
            input=source.sample_type.name,
            device=plan.device,
        )


def _describe(source: Source, plan: Plan, number: int) -> str:
    text = f"Channel {number} of {plan.channels} from {Path(source.name).name}"
    if source.centre is None:
        return f"{text}; core:frequency is the offset from its unknown centre"
    return text


def _check_length(name: str, read: int, decimation: int) -> None:
    if read < decimation:
        raise GpudspError(
            f"{name} holds {read} samples, and one sample of a channel takes {decimation}"
        )
