# SPDX-License-Identifier: GPL-3.0-or-later
"""The errors that the commands report as one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Option(NamedTuple):
    """An option that an error speaks of, perhaps with a value. True is a bare flag."""

    name: str
    value: object = None

    def as_flag(self) -> str:
        """As a command spells it."""
        flag = "--" + self.name.replace("_", "-")
        return (
            flag if self.value is None or self.value is True else f"{flag} {self.value}"
        )

    def as_argument(self) -> str:
        """As Python spells it."""
        return self.name if self.value is None else f"{self.name}={self.value}"


class GpudspError(Exception):
    """A failure whose text names the cause and, where there is one, the remedy.

    Its `args` are the pieces of that text: strings, and each `Option` as data.
    """

    def __str__(self) -> str:
        return "".join(
            p.as_flag() if isinstance(p, Option) else str(p) for p in self.args
        )

    def for_python(self) -> ValueError:
        """The same for the caller of a block, who gives arguments and not flags."""
        parts = (p.as_argument() if isinstance(p, Option) else p for p in self.args)
        return ValueError("".join(parts))


class OptionError(ValueError):
    """A value that an option may not have."""

    def __init__(self, name: str, value: object, rule: str) -> None:
        super().__init__(name, value, rule)
        self.name, self._fault = name, f"={value!r}: {rule}"

    def __str__(self) -> str:
        return self.name + self._fault

    def for_command(self) -> GpudspError:
        """The same for the user of a command."""
        return GpudspError(Option(self.name), self._fault)


@contextmanager
def block_errors() -> Iterator[None]:
    """Make a command's error of what a block refuses or fails at."""
    try:
        yield
    except (ValueError, RuntimeError) as error:
        raise GpudspError(str(error)) from error


def reason_of(error: Exception) -> str:
    """Its text, which a MemoryError lacks."""
    return str(error) or "out of memory"


def brief(text: str, most: int = 200) -> str:
    """The start and the end of a text that may be of any length, such as a driver's."""
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"


def printable(text: str) -> str:
    """Escape line breaks, control codes and undecodable bytes, as in a file's name."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
