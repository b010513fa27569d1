# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a source's samples through blocks and into functions."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

from gnuradio import gr
from numpy.typing import DTypeLike, NDArray

from .. import interrupts
from ..errors import GpudspError, block_errors
from .formats import times
from .source import Source

log = logging.getLogger(__name__)

_REST_S = 0.002

Link = tuple[tuple[Any, int], tuple[Any, int]]
"""A block and its output port, then a block and its input port."""


class VectorSink(gr.sync_block):
    """Hands vectors to a function. If that raises, the stream ends with `failure` set.

    A subclass may override `consume_vectors` instead.
    """

    def __init__(
        self,
        consume: Callable[[NDArray[Any]], None] | None,
        dtype: DTypeLike,
        length: int,
    ) -> None:
        super().__init__("vector_sink", [(dtype, (length,))], None)
        self.failure: Exception | None = None
        self._consume = consume

    def consume_vectors(self, vectors: NDArray[Any], /) -> None:
        """Take the next ones."""
        if self._consume:
            self._consume(vectors)

    def room(self) -> int | None:
        """The most vectors for the next call, if there is a limit. 0 makes it wait."""
        return None

    def work(self, input_items: list[NDArray[Any]], output_items: object) -> int:
        if (most := self.room()) == 0:
            time.sleep(_REST_S)
            return 0
        vectors = input_items[0][:most]
        try:
            self.consume_vectors(vectors)
        except Exception as error:
            self.failure = error
            return int(gr.WORK_DONE)
        return len(vectors)


def run_paths(
    source: Source,
    paths: Sequence[Sequence[Any]],
    tick: Callable[[], object],
    further: Sequence[Link] = (),
) -> None:
    """Run the source to its end, and raise what ended it early.

    That includes Ctrl-C, but the first one merely ends an endless source that has given
    samples. Each path is a row of blocks behind the source, and several may begin alike.
    `further` has connections that no such row can make.
    """
    graph, feed = gr.top_block(), source.path()
    links = (link for path in paths for link in pairwise([*feed, *path]))
    for link in {(id(a), id(b)): (a, b) for a, b in links}.values():
        graph.connect(*link)
    for link in further:
        graph.connect(*link)
    paths = [*paths, *([start[0], end[0]] for start, end in further)]
    with interrupts.held() as let_in, ThreadPoolExecutor(1) as pool:
        try:
            with block_errors():
                source.start()
                graph.start()
                interrupt = _watch(source, pool.submit(graph.wait), tick, let_in)
        finally:
            graph.stop()
    graph.disconnect_all()
    if interrupt and not source.position():
        raise interrupt
    sinks = [path[-1] for path in paths if hasattr(path[-1], "failure")]
    for each in (each for path in paths for each in path):
        if each not in sinks and (fault := each.error()):
            raise GpudspError(fault)
    for sink in sinks:
        if sink.failure:
            raise sink.failure
    source.check_end()


def _watch(
    source: Source,
    finished: "Future[None]",
    tick: Callable[[], object],
    let_in: Callable[[], None],
) -> KeyboardInterrupt | None:
    """Look after the source until the flowgraph ends. Gives the Ctrl-C that ended it."""
    interrupt, logged, is_running = None, "", True
    while is_running:
        is_running = bool(wait([finished], source.poll_seconds).not_done)
        source.poll()
        tick()
        problem = source.problem()
        if problem not in ("", logged):
            log.warning("%s %s", times.now(), problem)
        logged = problem
        try:
            let_in()
        except KeyboardInterrupt as press:
            if interrupt or not source.is_endless:
                raise
            interrupt = press
            source.finish()
    return interrupt


def join(graph: gr.top_block) -> None:
    """As its `wait`, but with no new thread, which Python 3.12 refuses at exit."""
    gr.top_block_wait_unlocked(graph.to_top_block())
