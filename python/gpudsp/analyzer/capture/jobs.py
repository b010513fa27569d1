# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving in steps, so that one thread writes many recordings at once."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from ...errors import GpudspError, brief, printable, reason_of
from ...sources.formats.sigmf_writer import Annotation
from ..buffer import Mark
from ..news import News, Thread
from .archive import Archive
from .files import Folder, SigmfFile

# Large, as each call may then wait milliseconds for the window to give up the GIL, but
# under the 32 MiB from which malloc maps new pages each time.
PIECE_BYTES = 30 << 20
MOST_MARKS = 1 << 16  # in one file
_POLL_S = 0.005

Steps = Generator[bool, None, None]  # each says whether it found anything to do


class Destination(NamedTuple):
    """Where a job's samples and messages go."""

    folder: Folder
    archive: Archive
    tell: Callable[[str], None]
    complain: Callable[[str], None]  # that nothing is saved


class Job:
    """Writes one recording, or several in a row. A subclass sets `_steps`."""

    _steps: Steps

    def __init__(self, what: str, destination: Destination) -> None:
        self.is_done = False
        self._what = what
        self._folder, self._archive, self._tell, self._complain = destination
        self._file: SigmfFile | None = None
        self._remark = ""  # for the news of a file that ends as planned

    def step(self) -> bool:
        """Do a piece of the work. Says whether there was any."""
        try:
            return next(self._steps)
        except StopIteration:
            self.end()
        except OSError as error:
            self.end(self._unwritable(error))
        except (GpudspError, IndexError, MemoryError, RuntimeError, ValueError) as error:
            self.end(printable(brief(reason_of(error))))
        return True

    def end(self, problem: str = "") -> None:
        """Leave what there is as a valid recording, and tell of it."""
        self._steps.close()
        self._finish_file(problem)
        self.is_done = True

    def _annotations(self, file: SigmfFile) -> Sequence[Annotation]:
        return ()

    def _dated(self, mark: Mark) -> Mark:
        return mark._replace(time=mark.time or self._archive.time_at(mark.sample))

    def _finish_file(self, problem: str = "") -> None:
        file, self._file = self._file, None
        if file:
            try:
                title = f"A {self._what} by the analyzer"
                file.finish(title, self._annotations(file) if file.samples else ())
            except OSError as error:
                problem = problem or self._unwritable(error)
        if file and file.samples:
            saved = f"{file.samples / file.rate:.4g} s as {file.name}"
            if not self._folder.files:
                saved += f" in {self._folder.label}"
            self._tell(
                f"Saved only {saved}: {problem}"
                if problem
                else f"Saved {saved}{self._remark}"
            )
            self._folder.count_file()
        else:
            self._complain(
                f"The {self._what} is not saved: {problem or 'no samples came'}"
            )

    def _unwritable(self, error: OSError) -> str:
        return f"cannot write to {self._folder.label}: {error.strerror or error}"


class Worker:
    """A thread that gives each of its jobs a step in turn."""

    def __init__(self, name: str, news: News) -> None:
        self._jobs: list[Job] = []
        self._gives_up = False
        self._thread = Thread(name, self._work, news)
        self._thread.start()

    def count(self) -> int:
        """The jobs that are not done."""
        return len(self._jobs)

    def add(self, job: Job) -> None:
        """It begins at once."""
        self._jobs.append(job)
        self._thread.wake()

    def close(self, seconds: float) -> None:
        """Let the jobs go on for so long, and then end them where they are."""
        self._thread.close(seconds)
        self._gives_up = True
        self._thread.join(seconds)  # a lost network disk may never answer

    def _work(self) -> None:
        while self._jobs or not self._thread.is_closing:
            if not any(list(map(self._step, self._jobs.copy()))):
                self._thread.rest(_POLL_S if self._jobs else None)

    def _step(self, job: Job) -> bool:
        if self._gives_up:
            job.end("the analyzer was closed")
        has_worked = job.is_done or job.step()
        if job.is_done:
            self._jobs.remove(job)
        return has_worked
