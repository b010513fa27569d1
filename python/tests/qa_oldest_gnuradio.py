# SPDX-License-Identifier: GPL-3.0-or-later
"""The package asks nothing of GNU Radio's Python modules that 3.10.1 lacks.

These names are in GNU Radio both before and after that release. Check that a new one is
in it before you add it here.
"""

import ast

from gnuradio import gr, gr_unittest

from tests import support as qa

KNOWN = {
    "gr": "WORK_DONE hier_block2 io_signature sync_block top_block version "
    "top_block_wait_unlocked TPP_DONT",
    "analog": "pwr_squelch_cc quadrature_demod_cf",
    "audio": "sink",
    "blocks": "complex_to_real file_descriptor_sink head probe_signal_vf FORMAT_PCM_16 "
    "FORMAT_WAV add_const_ff complex_to_mag_squared file_sink file_source integrate_ff "
    "interleaved_char_to_complex interleaved_short_to_complex multiply_const_ff skiphead "
    "stream_to_streams stream_to_vector uchar_to_float vector_sink_f vector_source_f "
    "wavfile_sink",
    "filter": "fir_filter_ccf fir_filter_fff firdes freq_xlating_fir_filter_ccf "
    "pfb_channelizer_ccf",
    "pmt": "to_python",
}
KNOWN_METHODS = """
    get_tags_in_window input_signature message_port_pub message_port_register_hier_in
    message_port_register_hier_out message_port_register_in message_port_register_out
    nitems_read output_signature set_max_output_buffer set_min_output_buffer
    set_msg_handler set_output_multiple to_hier_block2 connect disconnect disconnect_all
    start stop name history finished nitems_written detail set_tag_propagation_policy
"""
MODULES = {"network", "qtgui", "soapy", "zeromq", *KNOWN}


def attributes():
    package = qa.CHECKOUT / "python" / "gpudsp"
    for path in package.rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        yield from (node for node in nodes if isinstance(node, ast.Attribute))


class Calls(qa.TestCase):
    def test_names_in_its_modules(self):
        used = {(getattr(each.value, "id", ""), each.attr) for each in attributes()}
        known = {(module, name) for module in KNOWN for name in KNOWN[module].split()}
        theirs = {pair for pair in used if pair[0] in MODULES and pair[1] != "append"}
        self.assertEqual(theirs, known)

    def test_methods_of_its_blocks(self):
        theirs = {*dir(gr.gr_python.block), *dir(gr.gr_python.hier_block2_pb)}
        used = {each.attr for each in attributes() if not each.attr.startswith("_")}
        self.assertLessEqual(used & theirs, set(KNOWN_METHODS.split()))


if __name__ == "__main__":
    gr_unittest.main()
