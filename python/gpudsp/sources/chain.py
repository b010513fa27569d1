# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a source's samples through one block and into a function."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from gnuradio import gr
from numpy.typing import DTypeLike, NDArray

from .. import interrupts
from ..errors import GpudspError

_POLL_S = 0.1


class VectorSink(gr.sync_block):
    """Hands vectors to a function. If that raises, the stream ends with `failure` set.

    Each type in `further` adds an input, and an argument of the function. `most` limits
    the vectors of one call.
    """

    def __init__(
        self,
        consume: Callable[..., None],
        dtype: DTypeLike,
        length: int,
        further: Sequence[DTypeLike] = (),
        most: int | None = None,
    ) -> None:
        inputs = [(kind, (length,)) for kind in (dtype, *further)]
        super().__init__("vector_sink", inputs, None)
        self.failure: Exception | None = None
        self._consume = consume
        self._most = most

    def work(self, input_items: list[NDArray[Any]], output_items: object) -> int:
        pieces = [port[: self._most] for port in input_items]
        try:
            self._consume(*pieces)
        except Exception as error:
            self.failure = error
            return int(gr.WORK_DONE)
        return len(pieces[0])


def run_chain(
    source: Any,
    block: Any,
    sink: VectorSink,
    tick: Callable[[], object],
    branches: Sequence[Sequence[Any]] = (),
) -> None:
    """Run the chain to its end, and raise what ended it early, Ctrl-C included.

    Each of `branches` reads the source too: blocks in a row, that end in a VectorSink.
    """
    graph = gr.top_block()
    paths = [(block, sink), *branches]
    for path in paths:
        graph.connect(source, *path)
    with interrupts.held() as let_in, ThreadPoolExecutor(1) as pool:
        try:
            graph.start()
            finished = pool.submit(graph.wait)
            while wait([finished], _POLL_S).not_done:
                tick()
                let_in()
        except (ValueError, RuntimeError) as error:
            raise GpudspError(str(error)) from error
        finally:
            graph.stop()
    graph.disconnect_all()
    for each in (*(each for path in paths for each in path[:-1]), source):
        if fault := each.error():
            raise GpudspError(fault)
    for path in paths:
        if failure := path[-1].failure:
            raise failure
    tick()
