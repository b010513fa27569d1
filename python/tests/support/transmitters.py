# SPDX-License-Identifier: GPL-3.0-or-later
"""Modulated signals, and what is heard in audio."""

import numpy as np

# fmt: off
CTCSS_TONES = (
    67.0, 69.3, 71.9, 74.4, 77.0, 79.7, 82.5, 85.4, 88.5, 91.5, 94.8, 97.4, 100.0,
    103.5, 107.2, 110.9, 114.8, 118.8, 123.0, 127.3, 131.8, 136.5, 141.3, 146.2, 150.0,
    151.4, 156.7, 159.8, 162.2, 165.5, 167.9, 171.3, 173.8, 177.3, 179.9, 183.5, 186.2,
    189.9, 192.8, 196.6, 199.5, 203.5, 206.5, 210.7, 218.1, 225.7, 229.1, 233.6, 241.8,
    250.3, 254.1,
)
# fmt: on


def instants(seconds, rate):
    return np.arange(round(seconds * rate)) / rate


def fm(time, *tones, offset=0.0):
    """A carrier of amplitude 1. Each tone is a frequency and its deviation."""
    swing = sum(hz / pitch * np.sin(2 * np.pi * pitch * time) for pitch, hz in tones)
    return np.exp(1j * (2 * np.pi * offset * time + swing))


def am(time, pitch, depth, offset=0.0):
    return (1 + depth * np.cos(2 * np.pi * pitch * time)) * fm(time, offset=offset)


def keyed(time, *spans):
    return sum((start <= time) & (time < end) for start, end in spans)


def hiss(count, power_db, seed=0):
    parts = np.random.default_rng(seed).standard_normal(2 * count)
    return parts.view(complex) * 10 ** (power_db / 20) / np.sqrt(2)


def heard(audio, rate, pitch):
    """The amplitude of a tone, and its SINAD in dB. An offset counts for neither."""
    angle = 2 * np.pi * pitch * np.arange(len(audio)) / rate
    basis = np.stack([np.cos(angle), np.sin(angle), np.ones(len(audio))], 1)
    parts = np.linalg.lstsq(basis, audio, rcond=None)[0]
    amplitude = np.hypot(*parts[:2])
    rest = np.mean((audio - basis @ parts) ** 2)
    return amplitude, 10 * np.log10(1 + amplitude**2 / 2 / max(rest, 1e-30))
