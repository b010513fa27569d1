# SPDX-License-Identifier: GPL-3.0-or-later
"""The error that the commands report as one line."""


class GpudspError(Exception):
    """A failure whose text names the cause and, where there is one, the remedy."""


def brief(text: str, most: int = 200) -> str:
    """The start and the end of a text that may be of any length, such as a driver's."""
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"


def printable(text: str) -> str:
    """Escape line breaks, control codes and undecodable bytes, as in a file's name."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
