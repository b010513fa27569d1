# SPDX-License-Identifier: GPL-3.0-or-later
"""Times whole commands on a cached file, from the start of each process to its end.

Each runs on a tenth of the file (1x) and on all of it (10x), and its results are checked.
A row's rates are for the whole file, with the start. Files go to $TMPDIR.
"""

import argparse
import importlib.util
import socket
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path

from .. import flag_types
from ..sources import Options
from ..sources.busy_band import BusyBand
from ..sources.formats import SampleType
from . import Case, Row, endless, inputs, jobs
from .extremes import EXTREMES, Extreme
from .jobs import Jobs
from .timing import SCALE, Comparison, Job, Lengths, Method

_GPU_RATE, _CPU_RATE = 100e6, 10e6
_SAMPLES_PER_PIXEL = 4  # of the recording, for each of the filterbank file's

OnDevice = Callable[[Jobs, str], Job]
Peer = Callable[[Jobs], Job | None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--file", type=Path, metavar="RECORDING", help="in place of a band that is made")
    add("--format", type=SampleType.parse, metavar="TYPE", help="of that file")
    add("--channel", type=int, metavar="N", help="read one of its channels, from 0")
    add("--iq", action="store_true", help="read its two real channels as I and Q")
    add(
        "--rate",
        type=flag_types.rate,
        help="of that file, or of the band (default: 100M on a GPU, and else 10M)",
    )
    add(
        "--seconds",
        type=flag_types.whole_number(1, 3600),
        default=1,
        metavar="N",
        help="of the band at 1x; its file takes 40 * N * RATE bytes (default: 1)",
    )
    add(
        "--channels",
        type=flag_types.whole_number(1, 16000),
        default=100,
        metavar="N",
        help="of FM, in the band and for `receive` (default: 100)",
    )
    add("--seed", type=flag_types.whole_number(0, 2**32), default=0, metavar="N")
    add(
        "--repeats",
        type=flag_types.whole_number(1, 99),
        default=3,
        metavar="N",
        help="runs of which each figure is the median (default: 3)",
    )
    add(
        "--peer-seconds",
        type=flag_types.positive_seconds,
        default=5,
        metavar="TIME",
        help="a slower peer runs on a stretch of about this time, or 1x (default: 5)",
    )
    add(
        "--endless",
        type=flag_types.positive_seconds,
        metavar="TIME",
        help="also give the memory of `serve` and `view` after TIME and ten times that",
    )
    add(
        "--extremes",
        action="store_true",
        help="also scan noise, 2^20 bins, 10,000 bursts in 2^30 samples, 3000 carriers",
    )


class _Sweep:
    """Makes each input only when a case needs it."""

    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self._args, self._folder = args, folder
        self._method = Method(folder / "results", args.repeats, args.peer_seconds)
        self._has_gpu = args.device != "cpu"
        self._rate = args.rate or (_GPU_RATE if self._has_gpu else _CPU_RATE)
        self._comparison = cache(self._compare)
        # What is wrong with the flags or the file is said once, and not for each case.
        if args.file:
            options = Options(args.format, args.rate, channel=args.channel, iq=args.iq)
            self._own = inputs.Samples(args.file, options)
        else:
            self._band = BusyBand(self._rate, args.channels, args.seed)

    @cached_property
    def _jobs(self) -> Jobs:
        if self._args.file:
            return Jobs(self._own, self._args.channels)
        file = inputs.busy_band(self._folder, self._band, self._args.seconds)
        return Jobs(file, self._args.channels)

    def _compare(self, command: OnDevice) -> Comparison:
        job = command(self._jobs, self._args.device)
        return Comparison(self._method, job, self._jobs.file.lengths)

    def _on_cpu(self, job: Callable[[str], Job]) -> Job | None:
        return job("cpu") if self._has_gpu else None

    def _beside_cpu(self, job: Callable[[str], Job], lengths: Lengths) -> Row:
        ours = Comparison(self._method, job(self._args.device), lengths)
        return ours.row(self._on_cpu(job))

    def on_samples(self, command: OnDevice, peer: Peer = lambda _: None) -> Row:
        theirs = peer(self._jobs) or self._on_cpu(partial(command, self._jobs))
        return self._comparison(command).row(theirs)

    def send(self) -> Row:
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            link.bind(("127.0.0.1", 0))
            job, lengths = self._jobs.send(link), self._jobs.file.lengths
            peer = self._jobs.socket_loop(link)
            return Comparison(self._method, job, lengths).row(peer)

    def flag(self) -> Row:
        pixels = self._rate * self._args.seconds / _SAMPLES_PER_PIXEL
        spectra = max(int(pixels / inputs.FIL_CHANNELS), 512)
        file = inputs.Filterbank(self._folder, spectra, self._args.seed)
        return self._beside_cpu(partial(jobs.flag, file), file.lengths)

    def report(self) -> Row:
        bins, lines = inputs.LOG_BINS, inputs.LOG_LINES // SCALE
        lengths = Lengths(bins * SCALE, bins * lines, bins / inputs.LOG_SECONDS)
        logs = partial(inputs.logs, self._folder, seed=self._args.seed)
        ours, peer = jobs.report_and_peer(logs)
        return Comparison(self._method, ours, lengths).row(peer)

    def endless(self, *command: str) -> Row:
        file, device = self._jobs.file, self._args.device
        given = [*file.words(SCALE * file.lengths.unit), "--device", device]
        return endless.memory(command, given, self._args.endless, self._folder)

    def extreme(self, extreme: Extreme) -> Row:
        samples = SCALE * int(self._rate) * self._args.seconds
        with tempfile.NamedTemporaryFile(suffix=".cs16", dir=self._folder) as path:
            file = extreme.write(Path(path.name), self._rate, samples, self._args.seed)
            lengths = file.lengths._replace(brief=inputs.MOST_BRIEF)
            return self._beside_cpu(partial(jobs.scan_extreme, file, extreme), lengths)


def cases(args: argparse.Namespace) -> Iterator[Case]:
    if args.file and args.extremes:
        raise ValueError("--extremes makes its own files, and takes no --file")
    if (args.format or args.iq or args.channel is not None) and not args.file:
        raise ValueError("--format, --channel and --iq are for a --file")
    can_draw = importlib.util.find_spec("matplotlib")
    with tempfile.TemporaryDirectory(prefix="gpudsp-bench-") as folder:
        sweep = _Sweep(args, Path(folder))
        if not can_draw:
            print("With no matplotlib, no pictures are drawn, and `report` is left out.")
        if args.file:
            print("What this file holds is unknown, so the signals found go unchecked.")
        on_samples = sweep.on_samples
        yield "scan", partial(on_samples, Jobs.scan, Jobs.stock_psd)
        yield "scan/scipy", partial(on_samples, Jobs.scan, Jobs.scipy_psd)
        yield "receive", partial(on_samples, Jobs.receive, Jobs.stock_receive)
        yield "split", partial(on_samples, Jobs.split, Jobs.stock_split)
        yield "scan/flag", partial(on_samples, Jobs.scan_flag)
        yield "extract", partial(on_samples, Jobs.extract)
        yield "monitor", partial(on_samples, Jobs.monitor)
        yield "send", sweep.send
        if not args.file:
            yield "flag", sweep.flag
        if not args.file and can_draw:
            yield "report", sweep.report
        if args.endless:
            yield "serve", partial(sweep.endless, "serve", "--port", "0")
            yield "view", partial(sweep.endless, "view")
        for name, extreme in EXTREMES.items() if args.extremes else ():
            yield f"extreme/{name}", partial(sweep.extreme, extreme)
