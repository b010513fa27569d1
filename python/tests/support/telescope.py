# SPDX-License-Identifier: GPL-3.0-or-later
"""Telescopes' files, written and read by their definitions, and the optional readers."""

import importlib.util
import struct
import sys
import sysconfig
import unittest
from unittest import mock

import numpy as np

from tests.support import CHECKOUT

# scripts/test installs them there. The system's own packages come first.
_VERSION = sysconfig.get_python_version()
sys.path.append(str(CHECKOUT / ".venv" / "lib" / f"python{_VERSION}" / "site-packages"))
needs_baseband, needs_blimpy = (
    unittest.skipUnless(importlib.util.find_spec(name), f"needs the {name} package")
    for name in ("baseband", "blimpy")
)

DADA_KEYS = {
    "HEADER": "DADA",
    "HDR_VERSION": "1.0",
    "HDR_SIZE": 4096,
    "UTC_START": "2026-01-31-12:00:00",
    "OBS_OFFSET": 0,
    "FREQ": 1420,
    "BW": 16,
    "TSAMP": 0.0625,
    "NBIT": 8,
    "NDIM": 2,
    "NPOL": 2,
    "NCHAN": 1,
}


def dada(data, line="{} {}\n", pad=b"\0", **keys):
    """A file's bytes. A key of None is left out."""
    keys = DADA_KEYS | keys
    text = "".join(line.format(*pair) for pair in keys.items() if pair[1] is not None)
    return text.encode().ljust(int(keys["HDR_SIZE"] or 4096), pad) + bytes(data)


_INTEGER_KEYS = (
    "telescope_id machine_id data_type nchans nbits nifs nbeams ibeam nsamples"
)
FILTERBANK_KEYS = {"source_name": "B0329+54", "data_type": 1, "fch1": 1500.0}
FILTERBANK_KEYS |= {"foff": -0.5, "tstart": 61000.5, "tsamp": 1e-3}


def word(text):
    text = text.encode()
    return struct.pack("<i", len(text)) + text


def filterbank(values, bits, extra=b"", **keys):
    """A file's bytes, of [spectra][IF][channel] or with no IFs. None leaves a key out."""
    ifs = values.shape[1] if values.ndim == 3 else 1
    shape = {"nchans": values.shape[-1], "nifs": ifs, "nbits": bits}
    header = word("HEADER_START")
    for key, value in (FILTERBANK_KEYS | shape | keys).items():
        if isinstance(value, str):
            header += word(key) + word(value)
        elif value is not None:
            header += word(key) + struct.pack(
                "<i" if key in _INTEGER_KEYS else "<d", value
            )
    if bits < 8:
        digits = values.astype(int)[..., None] >> np.arange(bits) & 1
        values = np.packbits(digits.ravel(), bitorder="little")
    else:
        values = values.astype({8: "u1", 16: "<u2", 32: "<f4"}[bits])
    return header + extra + word("HEADER_END") + values.tobytes()


def unpacked(data, bits):
    """The samples of a file's bytes, in a row."""
    body = np.frombuffer(data.partition(word("HEADER_END"))[2], np.uint8)
    if bits < 8:
        digits = np.unpackbits(body, bitorder="little").reshape(-1, bits)
        return digits @ 2 ** np.arange(bits)
    return body.view({8: "u1", 16: "<u2", 32: "<f4"}[bits])


def read_by_blimpy(path):
    with mock.patch("logging.basicConfig"):  # it would echo every later log line
        import blimpy

    return blimpy.Waterfall(str(path))


def read_filterbank(path):
    """The keys of a file that has only usual ones, and [spectra][IF][channel]."""

    def text():
        return file.read(number("<i")).decode()

    def number(form):
        return struct.unpack(form, file.read(struct.calcsize(form)))[0]

    keys = {}
    with path.open("rb") as file:
        assert text() == "HEADER_START"
        while (key := text()) != "HEADER_END":
            is_text = key in ("source_name", "rawdatafile")
            keys[key] = (
                text() if is_text else number("<i" if key in _INTEGER_KEYS else "<d")
            )
    values = unpacked(path.read_bytes(), keys["nbits"])
    return keys, values.reshape(-1, keys["nifs"], keys["nchans"])
