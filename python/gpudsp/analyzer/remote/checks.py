# SPDX-License-Identifier: GPL-3.0-or-later
"""Refuses, with ValueError, what no server would send and no window could draw."""

from typing import Any

from ..buffer import LATEST_DATE
from ..feed import MOST_NFFT, Capturing, Detail, Frame, Histogram, Status
from ..limits import MOST_COUNT, MOST_DB, MOST_HZ, MOST_LOOK_ROWS, check, check_order

_LEAST_HZ = 1e-9
_MOST_SECONDS = 1e11
_LEAST_SECONDS = 1e-15
_MOST_POWER = 1e50
_MOST_SETTING = 1e20  # a driver may state a range that has no real end
_MOST_ROWS = 4096
_MOST_CHOICES = 64
_MOST_ITEMS = 8192
_FINEST_STEP = 2.0**-50  # beside a frequency, for float64 to tell neighbours apart


def check_frame(frame: Frame) -> None:
    """Its arrays must fit together, on axes that can be drawn."""
    check(frame.settings)
    bins, nfft, is_stitched = frame.mean.size, frame.settings.nfft, frame.tunings > 1
    _require(
        "mean", bins in (range(1, MOST_NFFT + 1) if is_stitched else (nfft, nfft // 2))
    )
    _shaped(frame, (bins,), "mean", "maximum", "minimum", "occupancy")
    for name in ("rows", "mask"):
        if (table := getattr(frame, name)) is not None:
            _require(name, table.shape[1:] == (bins,) and len(table) <= _MOST_ROWS)
    _shaped(frame, frame.rows.shape, "peaks")
    _shaped(frame, frame.rows.shape[:1], "band_peaks")
    _check_axis(frame.first_hz, frame.bin_hz, bins)
    _within(frame, -MOST_HZ, MOST_HZ, "center_freq")
    _within(frame, _LEAST_HZ, MOST_HZ, "samp_rate", "rbw")
    _within(frame, _LEAST_SECONDS, _MOST_SECONDS, "row_seconds")
    _within(frame, 0, LATEST_DATE, "time")
    _within(frame, 1, MOST_COUNT, "tunings")
    _within(frame, 0, 2**53, "first_row", "first_mask_row", "segments", "occupancy_rows")
    end = max(frame.first_row + len(frame.rows), 1)
    _require("first_row", end * frame.row_seconds <= _MOST_SECONDS)
    _check_samples(frame, end, frame.samp_rate)
    if frame.histogram:
        _check_histogram(frame.histogram, bins)


def check_detail(detail: Detail) -> None:
    """The same for the answer to a `Look`."""
    check(detail.settings)
    check_order(detail.look)
    shape = detail.rows.shape
    _require("rows", len(shape) == 2 and shape[0] <= MOST_LOOK_ROWS + 1)
    _shaped(detail, shape, "peaks")
    _shaped(detail, shape[:1], "band_means", "band_peaks")
    if shape[0]:
        _require("rows", shape[1] > 0)
        look = detail.look  # whose rows are made longer if they are too many
        longest = max(look.row_segments * detail.settings.nfft, look.stop - look.start)
        _within(detail, 1, longest, "row_samples")
        _check_axis(detail.first_hz, detail.column_hz, shape[1])
        _check_samples(detail, shape[0], MOST_HZ)


def check_status(status: Status) -> None:
    """Its numbers must suit a label or a field, and its lists a panel."""
    _within(status, 0, _MOST_SETTING, "samples_per_second")
    _within(status, 0, _MOST_SECONDS, "position", "duration")
    _within(status, 0, 1, "clipped")
    _within(status.tuner, -_MOST_SETTING, _MOST_SETTING, *vars(status.tuner))
    if radio := status.front_end:
        _within(radio, -_MOST_SETTING, _MOST_SETTING, "bandwidth")
        _require("antennas", len(radio.antennas) <= _MOST_CHOICES)
        gains = [abs(gain) for stage in radio.stages for gain in stage[1:]]
        _require("stages", len(radio.stages) <= _MOST_CHOICES)
        _require("stages", max(gains, default=0) <= _MOST_SETTING)
    if status.capturing:
        _check_capturing(status.capturing)
    check_order(status.listening)
    _require("news", len(status.news) <= _MOST_CHOICES)
    _require("signals", len(status.signals) <= _MOST_ITEMS)
    for signal in status.signals:
        _within(signal, -MOST_HZ, signal.high, "low")
        _within(signal, -MOST_HZ, MOST_HZ, "high")
        _within(signal, -_MOST_POWER, _MOST_POWER, "power")
        _within(signal, -4 * MOST_DB, 4 * MOST_DB, "snr_db")


def _check_capturing(capturing: Capturing) -> None:
    check_order(capturing.storage)
    _within(capturing, 0, _MOST_SECONDS, "buffer_seconds", "recording")
    stretches = list(capturing.samples)
    if latest := capturing.latest:
        stretches.append((latest.start, latest.stop))
        _within(latest, 0, MOST_COUNT, "sample")
        _within(latest, -MOST_HZ, MOST_HZ, "band")
    _require("samples", len(stretches) <= _MOST_ITEMS)
    _require("samples", all(start <= stop <= MOST_COUNT for start, stop in stretches))


def _check_histogram(histogram: Histogram, bins: int) -> None:
    fractions = histogram.fractions
    _require("fractions", fractions.ndim == 2 and fractions.size > 0)
    _require("fractions", bool(fractions.min() >= 0 and fractions.max() <= MOST_NFFT))
    _within(histogram, 1, 2**53, "spectra")
    _within(histogram, -MOST_DB, MOST_DB, "min_db", "max_db")
    _require("max_db", histogram.min_db < histogram.max_db)
    _within(histogram, histogram.first_bin, bins - 1, "last_bin")


def _check_axis(first_hz: float, step: float, count: int) -> None:
    furthest = max(abs(first_hz), abs(first_hz + count * step))
    is_fine = furthest <= MOST_HZ and step >= max(_LEAST_HZ, furthest * _FINEST_STEP)
    _require("the frequency axis", is_fine)


def _check_samples(owner: Frame | Detail, rows: int, rate: float) -> None:
    end = owner.first_sample + rows * owner.row_samples
    _require("the time axis", end <= min(MOST_COUNT, _MOST_SECONDS * rate))


def _shaped(owner: object, shape: tuple[int, ...], *names: str) -> None:
    for name in names:
        array = getattr(owner, name)
        _require(name, array is None or array.shape == shape)


def _within(owner: object, least: float, most: float, *names: str) -> None:
    """Each may be a number, several, or None."""
    for name in names:
        value: Any = getattr(owner, name)
        values = value if isinstance(value, tuple) else () if value is None else (value,)
        _require(name, all(least <= each <= most for each in values))


def _require(name: str, is_allowed: bool) -> None:
    if not is_allowed:
        raise ValueError(f"{name} is out of bounds")
