# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens a CSV file that a user has written."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import GpudspError


@contextmanager
def csv_text(path: Path, what: str, most_mib: int) -> Iterator[str]:
    """Its text. A ValueError or csv.Error in the block becomes an error of that file."""
    with path.open("rb") as file:
        data = file.read((most_mib << 20) + 1)
    if len(data) > most_mib << 20:
        raise GpudspError(f"{path} is over {most_mib} MiB, so it is no {what}")
    try:
        yield data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise GpudspError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except (ValueError, csv.Error) as error:
        raise GpudspError(f"{path}: {error}") from None
