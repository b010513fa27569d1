# SPDX-License-Identifier: GPL-3.0-or-later
"""What only a whole process shows: its exit, its log, and a GPU that fails for good.

The rest of the life cycle is tested in lib/stream.
"""

import ctypes
import json
import sys

import numpy as np
from gnuradio import blocks, gpudsp, gr, gr_unittest

from tests import support as qa
from tests.support.children import in_a_child

SIZE = 64
PERIOD = 101  # vectors
VECTORS = qa.noise(PERIOD * SIZE).astype(np.complex64).reshape(PERIOD, SIZE)

TRAP = b"""
.version 7.0
.target sm_75
.address_size 64
.visible .entry fail()
{
    trap;
}
"""


class Endless:
    """An endless source that feeds two FFTs in a row, and a PSD and a flagger."""

    def __init__(self, device, second_device=None):
        options = {"device": device, "buffer_bytes": 1 << 18}
        self.blocks = {
            "first": gpudsp.fft(SIZE, **options),
            "second": gpudsp.fft(SIZE, **options | {"device": second_device or device}),
            "psd": gpudsp.welch_psd(SIZE, **options),
            "flagger": gpudsp.rfi_flagger(SIZE, **options),
        }
        for alias, block in self.blocks.items():
            block.set_block_alias(alias)
        first, second, psd, flagger = self.blocks.values()
        source = blocks.vector_source_c(VECTORS.ravel(), repeat=True)
        self.sink = blocks.null_sink(8 * SIZE)
        self.top = gr.top_block()
        self.top.connect(
            source, blocks.stream_to_vector(8, SIZE), first, second, self.sink
        )
        self.top.connect(source, psd, flagger, blocks.null_sink(4 * SIZE))

    def start(self):
        """Returns once both branches have given items."""
        self.top.start()
        qa.wait_until(
            lambda: all(block.items_out() for block in self.blocks.values()), "outputs"
        )

    def report(self, **more):
        errors = {alias: block.error() for alias, block in self.blocks.items()}
        print(json.dumps({"errors": errors, **more}), file=sys.stderr)


class Verifier(gr.sync_block):
    """A sink that counts the right and the wrong vectors after two FFTs."""

    def __init__(self):
        super().__init__("verifier", [(np.complex64, (SIZE,))], None)
        self.expected = np.fft.fft(np.fft.fft(VECTORS))
        self.right = self.wrong = 0

    def work(self, inputs, _):
        places = (self.nitems_read(0) + np.arange(len(inputs[0]))) % PERIOD
        is_right = np.abs(inputs[0] - self.expected[places]).max(axis=1) < 1e-3
        self.right += int(is_right.sum())
        self.wrong += int((~is_right).sum())
        return len(is_right)


def break_the_gpu(index):
    """Runs a kernel that traps in the blocks' context, which no call can use after it."""
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        status = getattr(cuda, name)(*arguments)
        assert status == 0, f"{name} gave {status}"

    card = ctypes.c_int()
    context, module, kernel = (ctypes.c_void_p() for _ in range(3))
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(card), index)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), card)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), TRAP)
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"fail")
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
    assert cuda.cuCtxSynchronize() != 0, "the kernel did not fail"


# Each of these is the whole life of a child process.


def exit_while_running(device, leak):
    global graph
    graph = Endless(device)
    graph.start()
    if leak:  # so nothing stops the threads, and they run while the libraries unload
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(graph))
    sys.exit(7)


def meet_a_simulated_fault():
    graph = Endless("test", "test:fault=20")
    graph.top.run()
    graph.report()


def meet_a_real_fault():
    graph = Endless("cuda")
    verifier = Verifier()
    graph.top.connect(graph.blocks["second"], verifier)
    graph.start()
    qa.wait_until(lambda: verifier.right + verifier.wrong > 2000, "the rings to wrap")
    break_the_gpu(int(graph.blocks["first"].device().removeprefix("cuda:")))
    graph.top.wait()
    graph.report(right=verifier.right, wrong=verifier.wrong)


@qa.on_every_device
class Exit(qa.TestCase):
    def test_with_a_flowgraph_running_keeps_its_status_and_is_silent(self):
        for leak in (False, True):
            with self.subTest(leak=leak):
                child = in_a_child(
                    __spec__.name, f"exit_while_running({self.device!r}, {leak})"
                )
                self.assertEqual((child.returncode, child.stderr), (7, ""))
                self.assertNotIn("error", child.stdout)


class FaultTestCase(qa.TestCase):
    def report_of(self, call):
        """Also checks that the log has one line for each error, with the block's name."""
        child = in_a_child(__spec__.name, call)
        self.assertEqual(child.returncode, 0, child.stderr)
        report = json.loads(child.stderr.splitlines()[-1])
        errors = report["errors"]
        self.assertCountEqual(
            [
                line.partition(":error: ")[2]
                for line in child.stdout.splitlines()
                if ":error: " in line
            ],
            [
                f"{alias} ends its stream: {errors[alias]}"
                for alias in errors
                if errors[alias]
            ],
        )
        return report


class SimulatedFault(FaultTestCase):
    def test_is_logged_once_with_the_name_of_the_block(self):
        errors = self.report_of("meet_a_simulated_fault()")["errors"]
        self.assertEqual(errors.pop("second"), "test device: a simulated fault")
        self.assertFalse(any(errors.values()))


class NoMemory(qa.TestCase):
    def test_for_a_shared_ring_is_raised_by_start(self):
        device = "test:memory=10000000"
        psd = gpudsp.welch_psd(SIZE, device=device)
        flagger = gpudsp.rfi_flagger(SIZE, device=device)
        top = gr.top_block()
        top.connect(blocks.null_source(8), psd, flagger, blocks.null_sink(4 * SIZE))
        with self.assertRaisesRegex(RuntimeError, r"out of memory.* 335\d{5} bytes"):
            top.start()
        self.assertEqual(psd.items_in(), 0)


class RealFaultCuda(FaultTestCase):
    device = "cuda"

    def test_ends_the_flowgraph_with_an_error_and_no_wrong_vector(self):
        report = self.report_of("meet_a_real_fault()")
        # A block that had nothing under way may end with its neighbours, and no error.
        errors = list(filter(None, report["errors"].values()))
        self.assertTrue(errors)
        for error in errors:
            self.assertRegex(error, "^(CUDA|cuFFT), ")
        self.assertGreater(report["right"], 2000)
        self.assertEqual(report["wrong"], 0)


if __name__ == "__main__":
    gr_unittest.main()
