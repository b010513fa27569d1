# SPDX-License-Identifier: GPL-3.0-or-later
"""Surveys a band in an array, with no flowgraph. With --cupy it stays on a GPU."""

import argparse
import importlib
import sys

from gnuradio import gpudsp
from gnuradio.gpudsp.sources import synthetic

RATE = synthetic.RATE
CHANNELS = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cupy", action="store_true", help="use CuPy's arrays")
    try:
        xp = importlib.import_module("cupy" if parser.parse_args().cupy else "numpy")
    except ModuleNotFoundError:
        sys.exit("--cupy needs CuPy; run pip install cupy-cuda12x, or cupy-cuda13x")
    samples = xp.asarray(synthetic.band(round(RATE)))

    # As scipy.signal.welch. The median leaves out what is there less than half the time.
    hz, power = gpudsp.welch(samples, RATE, nperseg=4096, average="median")
    print(f"steady peak: {float(hz[power.argmax()]):.0f} Hz")
    print(f"noise: {float(10 * xp.log10(power[hz < -1.1e6].mean())):.1f} dBFS/Hz")

    # Any block takes a whole array,
    bank = gpudsp.channelizer(CHANNELS)
    channels = bank.process(samples)
    for station in synthetic.STATIONS:
        signal = channels[:, station.channel]
        audio = xp.angle(signal[1:] * signal[:-1].conj())
        hz, power = gpudsp.welch(audio, RATE / CHANNELS, nperseg=4800)
        print(f"channel {station.channel}: a tone of {float(hz[power.argmax()]):.0f} Hz")

    # or a stream of them, such as the pieces of a long file.
    psd = gpudsp.welch_psd(1024, averages=16, samp_rate=RATE, db=True)
    rows = [psd.process(piece, last=False) for piece in xp.array_split(samples, 7)]
    print("waterfall: {} spectra of {} bins".format(*xp.concatenate(rows).shape))


if __name__ == "__main__":
    main()
