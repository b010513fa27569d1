# SPDX-License-Identifier: GPL-3.0-or-later
"""array_block in GNU Radio Companion."""

import sys

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.support.examples import EXAMPLES, ExampleCase
from tests.support.grc import BlockTestCase, make, place


@qa.needs_grc
class ArrayBlock(BlockTestCase, ExampleCase):
    name = "array_block"

    def test_the_default_is_power(self):
        block = make(place(self.name, device="cpu"))
        self.assertEqual(block.process(np.array([3 + 4j], "F")).tolist(), [25])

    def test_every_parameter_reaches_its_argument(self):
        plain = {"decimation": 4, "history": 2, "device": "cuda:1", "buffer_bytes": 0}
        ports = {"in_type": "int8", "in_length": 2, "in_ports": 3}
        ports |= {"out_type": "float64", "out_length": 5, "out_ports": 2}
        got = self.arguments(**plain, **ports)
        del got["function"]
        sides = {"inputs": [("int8", 2)] * 3, "outputs": [("float64", 5)] * 2}
        self.assertEqual(got, plain | sides)

    def test_each_type_has_its_port(self):
        for kind in place(self.name).params["in_type"].options:
            with self.subTest(kind):
                sides = {"in_type": kind, "out_type": kind, "out_length": 3}
                self.assert_ports_match(place(self.name, **sides, device="cpu"))

    def test_an_expression_of_several_ports_and_lines(self):
        text = "gain * x[0] * x[1].conj(),  # the product\nx[0] + x[1]  # the sum"
        ports = {"in_ports": 2, "out_ports": 2, "out_type": "complex64", "device": "cpu"}
        block = make(place(self.name, {"gain": "2"}, expression=text, **ports))
        results = block.process(np.array([3], "F"), np.array([1j], "F"))
        self.assertEqual([each.tolist() for each in results], [[-6j], [3 + 1j]])

    def test_a_variable_changes_it_while_running_even_beside_one_named_x(self):
        import yaml  # GRC's own dependency

        graph = yaml.safe_load((EXAMPLES / "channel_power.grc").read_text())
        variable, *_, power, _ = graph["blocks"]
        power["parameters"]["expression"] = "xp.abs(x[::rows]) * gain  # louder"
        graph["blocks"] += [variable | {"name": name} for name in ("x", "gain")]
        (self.folder / "own.grc").write_text(yaml.safe_dump(graph))
        self.execute("grcc", "own.grc")
        script = """
import numpy, channel_power
top, ones = channel_power.channel_power(), numpy.ones((480, 50), "F")
before = top.power.process(ones)
top.set_gain(3)
print(before.max(), top.power.process(ones).max())
"""
        self.assertIn("2400000.0 3.0", self.execute(sys.executable, "-c", script))

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"expression": ""},
            {"expression": "xp.abs(x"},
            {"expression": "y = x"},
            {"in_length": 0},
            {"out_length": 0},
            {"decimation": 0},
            {"history": -1},
            {"in_ports": 0},
            {"out_ports": 0},
            {"device": "gpu"},
            {"buffer_bytes": -1},
        ):
            with self.subTest(parameters):
                self.assert_marked(parameters)


if __name__ == "__main__":
    gr_unittest.main()
