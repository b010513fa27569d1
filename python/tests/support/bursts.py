# SPDX-License-Identifier: GPL-3.0-or-later
"""A band with known bursts, for the commands that find them."""

import json

import numpy as np

from tests.support.transmitters import hiss

RATE, CENTRE, NOISE_DB = 1e6, 100e6, -40
NOISE_DENSITY_DB = NOISE_DB - 60
BURSTS = [(0.2, 0.25, -200e3), (0.5, 0.52, 310e3), (0.51, 0.6, -50e3)]  # from, to, Hz
CARRIER, AMPLITUDE = 125e3, 0.03


def wave(seconds, hertz):
    """FM by a tone, about 12 kHz wide."""
    return AMPLITUDE * np.exp(
        2j * np.pi * hertz * seconds + 5j * np.sin(2e3 * np.pi * seconds)
    )


def band(seconds=1.0, bursts=BURSTS, seed=0):
    time = np.arange(round(seconds * RATE)) / RATE
    samples = hiss(len(time), NOISE_DB, seed) + 0.01 * np.exp(2j * np.pi * CARRIER * time)
    for start, stop, hertz in bursts:
        part = slice(round(start * RATE), round(stop * RATE))
        samples[part] += wave(time[part], hertz)
    return samples.astype(np.complex64)


def write_sigmf(folder, samples, *captures):
    """Each capture is its first sample, its centre, and perhaps its time."""
    meta = folder / "in.sigmf-meta"
    samples.tofile(meta.with_suffix(".sigmf-data"))
    keys = "core:sample_start", "core:frequency", "core:datetime"
    fields = {"core:datatype": "cf32_le", "core:sample_rate": RATE}
    listed = [dict(zip(keys, each, strict=False)) for each in captures]
    meta.write_text(json.dumps({"global": fields, "captures": listed}))
    return meta


def logged_spectra(folder, kind="spectra"):
    """For each line of rtl_power's format: its date and time, its Hz and its values."""
    lines = []
    for path in sorted(folder.glob(f"{kind}-*.csv")):
        for line in path.read_text().splitlines():
            date, time, low, high, step, _, *values = line.split(", ")
            assert path.name == f"{kind}-{date}.csv"
            hertz = int(low) + float(step) * np.arange(len(values))
            assert abs(hertz[-1] + float(step) - int(high)) <= 1
            lines.append((f"{date} {time}", hertz, np.array(values, float)))
    return lines


def logged_events(folder):
    paths = sorted(folder.glob("events-*.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]
