# SPDX-License-Identifier: GPL-3.0-or-later
"""How to measure, and what of that suits a source."""

from dataclasses import dataclass, replace

from ..errors import GpudspError, Option
from ..rings import RING_STEP, fits_a_ring
from ..sources import Source
from .waterfall import MAX_ROWS

MAX_NFFT = 1 << 24
_MOST_AVERAGED_SAMPLES = 1 << 26  # bounds what is kept for the last average
_DEFAULT_AVERAGES = 16
_DEFAULT_AVERAGED_SAMPLES = 1 << 22
_LEAST_BINS, _MOST_BINS = 16, 1 << 20  # the detector's limits


@dataclass(frozen=True)
class Settings:
    """How to measure. The defaults are `welch_psd`'s."""

    nfft: int = 1024
    overlap: float = 0.5  # as a fraction of a segment
    window: str | tuple[str, float] = "hann"
    averages: int | None = None  # None: 16, or fewer where that fills the waterfall
    device: str = "auto"
    sensitivity: float | None = None  # the detector's; None: look for no signals
    taps: int | None = None  # a `spectrometer` with so many, which has no `overlap`

    @property
    def length(self) -> int:
        """Samples in a segment."""
        return self.nfft * (self.taps or 1)

    @property
    def hop(self) -> int:
        """Samples from the start of one segment to the next."""
        return self.nfft - (0 if self.taps else int(self.nfft * self.overlap))

    def segments_in(self, samples: int) -> int:
        """How many complete segments that many samples hold."""
        return max((samples - self.length) // self.hop + 1, 0)

    def averages_for(self, samples: int | None, usual: int = _DEFAULT_AVERAGES) -> int:
        """`averages`, or what suits a source of that length."""
        if self.averages is not None:
            most = _MOST_AVERAGED_SAMPLES // self.hop
            if self.averages > most:
                raise GpudspError(
                    Option("averages"),
                    f" is {self.averages}; with this ",
                    Option("nfft"),
                    *(() if self.taps else (" and ", Option("overlap"))),
                    f" it may reach {most}",
                )
            return self.averages
        averages = min(usual, _DEFAULT_AVERAGED_SAMPLES // self.hop)
        if samples is not None:
            averages = min(averages, -(-self.segments_in(samples) // MAX_ROWS))
        return max(averages, 1)

    def with_averages(self, source: Source, usual: int) -> "Settings":
        """These settings, with `usual` as the most that is chosen for `averages`."""
        return replace(self, averages=self.averages_for(source.samples, usual))

    def check_length(self, name: str, samples: int) -> None:
        """Refuse a source that has no whole segment."""
        if samples == 0:
            raise GpudspError(f"{name} holds no samples")
        if samples < self.length:
            raise GpudspError(
                f"{name} holds {samples} samples, fewer than one segment of "
                f"{self.length}; give a smaller ",
                Option("nfft"),
                *((" or fewer ", Option("taps")) if self.taps else ()),
            )

    def check_bins(self, is_complex: bool, asker: str) -> None:
        """Refuse spectra that the blocks do not take. `asker` is what wants signals."""
        bins = self.nfft if is_complex else self.nfft // 2 + 1
        if self.sensitivity is not None and not _LEAST_BINS <= bins <= _MOST_BINS:
            raise GpudspError(
                f"{asker} needs {_LEAST_BINS} to {_MOST_BINS} frequency bins, and this ",
                Option("nfft"),
                f" gives {bins}",
            )
        if 1 <= self.nfft <= MAX_NFFT and not fits_a_ring(bins):
            rounder = self.nfft // (2 * RING_STEP) * 2 * RING_STEP
            raise GpudspError(
                Option("nfft", self.nfft),
                f" gives {bins} bins, too many for GNU Radio to buffer unless their "
                "number is rounder; give ",
                Option("nfft", rounder if is_complex else rounder - 2),
            )
