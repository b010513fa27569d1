# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells from a file's first bytes what wraps its samples, whatever it is called."""

import re
from pathlib import Path

from ...errors import GpudspError
from . import sdriq, vdif

# Those that are read. A compressed file is read if it is a SigMF archive.
WAV, NPY, SDRIQ, TAR, ZIP = "WAV", "NumPy", "SDRangel", "tar", "zip"
DADA, GUPPI, VDIF = "DADA", "GUPPI", "VDIF"
COMPRESSIONS = ("gzip", "xz", "bzip2")
_READ = {
    WAV: rb"(RIFF|RIFX|RF64)....WAVE",
    NPY: rb"\x93NUMPY",
    ZIP: rb"PK\x03\x04",
    "gzip": rb"\x1f\x8b\x08[\x00-\x1f]",
    "xz": rb"\xfd7zXZ\x00",
    "bzip2": rb"BZh[1-9]1AY&SY",
    TAR: rb".{257}ustar",
    DADA: rb"[^\0]*?\b(HDR_(SIZE|VERSION)[ \t]+\d|HEADER[ \t]+DADA\b)",
    GUPPI: rb"(?!SIMPLE  =)([A-Z_\d ]{8}= [ -~]{70}){3}",
}
_PACKED = {
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "compressed with LZ4": rb"\x04\x22\x4d\x18",
    "compressed with lzip": rb"LZIP\x01",
    "a 7-Zip archive": rb"7z\xbc\xaf\x27\x1c",
    "a RAR archive": rb"Rar!\x1a\x07",
}
_FOREIGN = {
    "a Midas BLUE file": rb"BLUE(EEEI|IEEE)",
    "from GNU Radio's File Meta Sink": rb"[\x07\x09]\x07\x02\x00.{0,200}\x07rx_rate",
    "a ZIQ file of SatDump's": rb"ZIQ[_2]",
    "an HDF5 file, as of Digital RF": rb"\x89HDF\r\n",
    "a MATLAB file": rb"MATLAB \d",
    "a TDMS file": rb"TDSm",
    "a Rohde & Schwarz waveform": rb"\{TYPE: ?SMU",
    "a FITS file": rb"SIMPLE  =",
    "a FLAC file": rb"fLaC",
    "an Ogg file": rb"OggS\x00",
    "an MP3 file": rb"ID3[\x02-\x04]\x00",
    "an MP4 file": rb"\x00...ftyp",
    "an AIFF file": rb"FORM....AIF[FC]",
    "a Core Audio file": rb"caff\x00\x01",
    "a Sun audio file": rb"\.snd\x00",
    "a Wave64 file": rb"riff\x2e\x91",
    "a BW64 file": rb"BW64....WAVE",
    "a picture": rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1]..(JFIF|Exif)",
    "text": rb"(\xef\xbb\xbf)?(?=.*\n)[\s -~]{32,}\Z|\xff\xfe([\s -~]\x00){32}",
}
_CAPTURE = (
    rb"(\xd4\xc3|\x4d\x3c)\xb2\xa1|\xa1\xb2(\xc3\xd4|\x3c\x4d)|\n\r\r\n....(M<|\x1a\+)"
)
_SIGPROC = b"\x0c\x00\x00\x00HEADER_START"
_HEAD_BYTES = 1024


def recognise(path: Path) -> str | None:
    """The kind of a file, or None for bare samples. Refuses a kind that is not read."""
    head = _head(path)

    def first_of(kinds: dict[str, bytes]) -> str | None:
        found = (
            kind for kind, start in kinds.items() if re.match(start, head, re.DOTALL)
        )
        return next(found, None)

    if kind := SDRIQ if sdriq.has_header(head) else first_of(_READ):
        return kind
    if re.match(_CAPTURE, head, re.DOTALL):
        raise GpudspError(f"{path} is a packet capture; read it with packet_source")
    if head.startswith(_SIGPROC):
        raise GpudspError(
            f"{path} is a SIGPROC file, of spectra and not samples; give it to "
            "gpudsp flag"
        )
    if kind := first_of(_PACKED):
        raise GpudspError(f"{path} is {kind}; unpack it first")
    if kind := first_of(_FOREIGN):
        raise GpudspError(
            f"{path} is {kind}, which is not read; convert it to SigMF or WAV"
        )
    return VDIF if vdif.has_frames(path) else None


def is_wav(path: Path) -> bool:
    """Whether a file starts as a WAV file does."""
    return bool(re.match(_READ[WAV], _head(path), re.DOTALL))


def is_capture(path: Path) -> bool:
    """Whether it is a file that starts as pcap's and pcapng's do."""
    return path.is_file() and bool(re.match(_CAPTURE, _head(path), re.DOTALL))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)
