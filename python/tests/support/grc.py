# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the files in grc/ as GNU Radio Companion does, for the tests in grc/."""

import ast
import functools
import inspect
import os
import re
from types import SimpleNamespace
from unittest import mock

from gnuradio import gpudsp, gr

from tests import support as qa

DEFINITIONS = qa.CHECKOUT / "grc"


@functools.cache
def platform():
    from gnuradio.grc.core.platform import Platform

    wants_prefix = "install_prefix" in inspect.signature(Platform.Config).parameters
    prefix = {"install_prefix": gr.prefix()} if wants_prefix else {}  # in later releases
    grc = Platform(version=gr.version(), prefs=gr.prefs(), **prefix)
    with mock.patch.dict(os.environ, GRC_BLOCKS_PATH=str(DEFINITIONS)):
        grc.build_library()
    return grc


def place(name, variables=(), **parameters):
    """Puts gpudsp_NAME on a canvas with these variables, and fills in its dialog."""
    canvas = platform().make_flow_graph()
    for variable, value in {"samp_rate": "32000", **dict(variables)}.items():
        fill_in(canvas.new_block("variable"), id=variable, value=value)
    block = canvas.new_block(f"gpudsp_{name}")
    fill_in(block, id="placed", **parameters)
    canvas.rewrite()
    block.validate()
    return block


def defaults(block_class):
    """A constructor's default arguments, from the signature that pybind11 writes."""
    found = re.findall(
        r"(\w+): [\w. |[\]]+ = (\(\)|[^,)]+)", block_class.__init__.__doc__
    )
    return {name: ast.literal_eval(value) for name, value in found}


def fill_in(block, /, **parameters):
    for key, text in parameters.items():
        block.params[key].set_value(text)


def complaints(block):
    """GRC's objections to a block, apart from its unconnected ports."""
    return [text for _, text in block.iter_error_messages() if "connected" not in text]


def make(block, module=gpudsp):
    """Runs the code that GRC generates to construct a block."""
    names = {**block.parent_flowgraph.namespace, "gpudsp": module}
    statements = ast.parse(block.templates.render("make")).body
    return eval(ast.unparse(statements[0]), names)


class BlockTestCase(qa.TestCase):
    name = ""  # of the block under test, without gpudsp_

    def assert_ports_match(self, block):
        """The ports that GRC draws are those of the block that it constructs."""
        self.assertEqual(complaints(block), [])
        real = make(block)
        for ports, signature in (
            (block.active_sinks, real.input_signature()),
            (block.active_sources, real.output_signature()),
        ):
            sizes = [port.item_size for port in ports if port.domain == "stream"]
            self.assertEqual(sizes, qa.item_sizes(signature))

    def arguments(self, variables=(), **parameters):
        """The keyword arguments that GRC passes for these entries in the dialog."""
        block = place(self.name, variables, **parameters)
        self.assertEqual(complaints(block), [])
        return make(block, SimpleNamespace(**{self.name: dict}))

    def assert_marked(self, parameters):
        """An assertion about the first of these parameters fails on the canvas."""
        found = complaints(place(self.name, **parameters))
        self.assertRegex(" ".join(found), f"Assertion.*{next(iter(parameters))}")

    def assert_callbacks_set(self, real, values, **parameters):
        """With a variable for each of `values`, the callbacks pass them to `real`."""
        block = place(
            self.name,
            {f"my_{key}": repr(value) for key, value in values.items()},
            **{key: f"my_{key}" for key in values},
            **parameters,
        )
        spy = mock.Mock(wraps=real)
        names = {**block.parent_flowgraph.namespace, "self": SimpleNamespace(placed=spy)}
        for callback in block.get_callbacks():
            eval(callback, names)
        wanted = [(f"set_{key}", (value,), {}) for key, value in values.items()]
        self.assertCountEqual(spy.method_calls, wanted)
