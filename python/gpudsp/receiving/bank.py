# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses the rates and filters for some channels, and makes their blocks."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from gnuradio import gpudsp

from ..errors import GpudspError, block_errors
from ..quantities import show
from .channels import Channel, Tuned
from .noise_floor import NoiseProbes

log = logging.getLogger(__name__)

_USUAL_IQ_RATE = 48_000
_MOST_RATE_ERROR = 1e-7  # at which the search for a ratio ends


class _Mode(NamedTuple):
    bandwidth: float
    audio_rate: int
    hang: float  # seconds


_MODES = {
    "nfm": _Mode(11e3, 8000, 0.25),
    "wfm": _Mode(180e3, 48_000, 0.25),
    "am": _Mode(8e3, 8000, 0.25),
    # Both sidebands, as the channel's frequency is the carrier's. Speech has no carrier
    # to bridge its pauses.
    "usb": _Mode(5.6e3, 8000, 1.0),
    "lsb": _Mode(5.6e3, 8000, 1.0),
}


@dataclass(frozen=True)
class Settings:
    """The first three are for channels that lack their own."""

    mode: str = "nfm"
    tone: float | None = None
    bandwidth: float | None = None
    out_rate: float | None = None
    squelch: float | None = None  # dB over the noise floor, or dBFS if negative
    deemphasis: float | None = None  # seconds
    device: str = "auto"


class AudioBank:
    """A tuner and a demodulator, for channels that share their rates.

    The vectors that they give may have more entries behind those of `channels`.
    """

    def __init__(
        self,
        source: Tuned,
        channels: Sequence[Channel],
        settings: Settings,
        mute: bool,
    ) -> None:
        self.channels = channels
        self.audio_rate, rate = _rates(channels[0], settings)
        self.hangs = [_MODES[each.mode or ""].hang for each in channels]
        filters = [(each.bandwidth or 0, _transition(each)) for each in channels]
        squelch, probes = settings.squelch, None
        if squelch is not None and squelch >= 0:
            probes = NoiseProbes.around(source, channels, filters)
            squelch = squelch if probes else None
        self._gains_db = probes.gains_db if probes else [0.0] * len(channels)
        self.is_gated = [squelch is not None or bool(each.tone) for each in channels]
        extra = probes.channels if probes else []
        filters += [probes.filter] * len(extra) if probes else []
        every = [*channels, *extra]
        self.tuner, true_rate = _tuner(source, every, rate, filters, settings.device)
        self.true_rate = true_rate * self.audio_rate / rate  # of the audio
        with block_errors():
            self.demodulator = gpudsp.demodulator(
                len(every),
                rate,
                mode=[each.mode for each in every],
                audio_rate=self.audio_rate,
                deviation=[_deviation(each) for each in every],
                deemphasis=settings.deemphasis,
                squelch_db=[
                    None if squelch is None else squelch + db for db in self._gains_db
                ]
                + [None] * len(extra),
                ctcss=[each.tone for each in every],
                highpass=[each.tone and max(300, 1.5 * each.tone) for each in every],
                agc=True,
                hang=self.hangs + [0] * len(extra),
                floor_channels=probes and probes.nearest,
                mute=mute,
                device=settings.device,
            )
        self.width = len(every)
        if squelch != settings.squelch:
            log.warning(
                "the channels leave no room in the band to measure its noise, so the "
                "squelch is off; give it a level, as --squelch -60"
            )

    def snr_db(self, index: int, event: dict[str, Any]) -> float | None:
        """Of a channel, from a squelch's message; None if the noise is unknown."""
        above = (
            event["power_db"] - event.get("floor_db", math.nan) - self._gains_db[index]
        )
        return 10 * math.log10(10 ** (above / 10) - 1) if 0 < above < 300 else None


def audio_banks(
    source: Tuned, channels: Sequence[Channel], settings: Settings, mute: bool
) -> list[AudioBank]:
    """One for each pair of rates that the channels need."""
    groups: dict[tuple[int, int], list[Channel]] = {}
    for channel in channels:
        whole = _completed(channel, settings, source.rate)
        groups.setdefault(_rates(whole, settings), []).append(whole)
    return [AudioBank(source, group, settings, mute) for group in groups.values()]


def iq_tuner(
    source: Tuned, channels: Sequence[Channel], settings: Settings
) -> tuple[Any, float]:
    """A tuner alone, and its true rate."""
    stated = [each.bandwidth or settings.bandwidth for each in channels]
    widest = max(filter(None, stated), default=None)
    rate = settings.out_rate or (
        math.ceil(widest / 700) * 1000 if widest else min(_USUAL_IQ_RATE, source.rate)
    )
    if widest and widest > 0.98 * rate:
        raise GpudspError(
            f"a bandwidth of {show(widest, 'Hz')} needs an --out-rate of at least "
            f"{show(math.ceil(widest / 0.98), 'S/s')}"
        )
    widths = [width or min(0.7 * rate, 0.8 * source.rate) for width in stated]
    filters = [(width, min(width / 5, 0.49 * (rate - width))) for width in widths]
    return _tuner(source, channels, rate, filters, settings.device)


def usual_bandwidth(mode: str, source_rate: float) -> float:
    """What a channel has if it states none. For SSB it is one sideband's."""
    return min(_MODES[mode].bandwidth / _sides(mode), widest_bandwidth(mode, source_rate))


def widest_bandwidth(mode: str, source_rate: float) -> float:
    """The most that fits the source with its filter's transitions, counted likewise."""
    return 0.8 * source_rate / _sides(mode)


def _sides(mode: str) -> int:
    return 2 if mode in ("usb", "lsb") else 1


def _completed(channel: Channel, settings: Settings, source_rate: float) -> Channel:
    mode = channel.mode or settings.mode
    tone = settings.tone if channel.tone is None else channel.tone
    if tone and mode not in ("nfm", "wfm"):
        if channel.tone or not channel.mode:
            raise GpudspError(
                f"{channel} has a tone, which needs the mode nfm, not {mode}"
            )
        tone = None
    width = channel.bandwidth or settings.bandwidth
    if width and _sides(mode) == 2:
        width = max(2 * width, _MODES[mode].bandwidth)
    width = width or usual_bandwidth(mode, source_rate) * _sides(mode)
    return replace(channel, mode=mode, tone=tone or None, bandwidth=width)


def _transition(channel: Channel) -> float:
    """Narrow enough to stop a neighbour that is 12.5 kHz from an nfm channel."""
    width = channel.bandwidth or 0
    return max(min(width / 5, 1500), width / 10)


def _deviation(channel: Channel) -> float | None:
    return max(2500, (channel.bandwidth or 0) / 5) if channel.mode == "nfm" else None


def _rates(channel: Channel, settings: Settings) -> tuple[int, int]:
    """Of its audio, and of its samples."""
    audio = round(settings.out_rate or _MODES[channel.mode or ""].audio_rate)
    needed = (channel.bandwidth or 0) + 2 * _transition(channel)
    return audio, audio * math.ceil(needed * 1.001 / audio)


def _tuner(
    source: Tuned,
    channels: Sequence[Channel],
    rate: float,
    filters: Sequence[tuple[float, float]],
    device: str,
) -> tuple[Any, float]:
    true_rate = fast_rate(source.rate, rate)
    with block_errors():
        block = gpudsp.tuner(
            source.rate,
            [each.frequency for each in channels],
            true_rate,
            *zip(*filters, strict=True),
            center_freq=source.centre or 0.0,
            input=source.sample_type.name,
            device=device,
            freq_tag="",  # a source has one tuning here, which may not be the tagged one
        )
    return block, true_rate


def fast_rate(samp_rate: float, out_rate: float) -> float:
    """`out_rate`, or one near it that a tuner gives fast."""
    return float(Fraction(samp_rate) * _fast_ratio(samp_rate, out_rate))


def _fast_ratio(samp_rate: float, out_rate: float) -> Fraction:
    """The ratio of two rates, or one near it where a radio's rate is not round."""
    exact = Fraction(out_rate) / Fraction(samp_rate)
    most = min(max(samp_rate / 10, 4096), 2**22)
    if exact.denominator <= most:
        return exact
    best = exact
    error = math.inf
    for up in filter(_has_small_factors, range(1, 2**15)):
        down = round(up / exact)
        if down > most or error < _MOST_RATE_ERROR:
            break
        if (
            down
            and (miss := abs(up / down / float(exact) - 1)) < error
            and _has_small_factors(down)
        ):
            best, error = Fraction(up, down), miss
    return best if error < 1e-3 else exact


def _has_small_factors(number: int) -> bool:
    return pow(math.factorial(31), 32, number) == 0
