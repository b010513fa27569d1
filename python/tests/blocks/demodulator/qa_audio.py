# SPDX-License-Identifier: GPL-3.0-or-later
"""demodulator's audio in each mode."""

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.transmitters import am, fm, heard, hiss, instants, keyed

RATE = 24e3
TIME = instants(0.5, RATE)


def columns(*signals):
    return np.stack(signals, 1).astype(np.complex64)


@qa.on_every_device
class Audio(qa.TestCase):
    def make(self, channels, rate=RATE, **options):
        return gpudsp.demodulator(channels, rate, device=self.device, **options)

    def gains(self, signals, pitches, rate=RATE, least_sinad=50, **options):
        """Of a tone in each channel, once the filters have settled."""
        block = self.make(len(signals), rate, **options)
        (port,) = qa.run(block, columns(*signals))
        self.assertEqual(len(port), len(signals[0]) * block.audio_rate() // rate)
        found = [
            heard(audio[len(audio) // 3 :], block.audio_rate(), pitch)
            for audio, pitch in zip(port.items.T, pitches, strict=True)
        ]
        for amplitude, sinad in found:
            self.assertTrue(amplitude < 0.01 or sinad > least_sinad, (amplitude, sinad))
        return np.array(found)[:, 0]

    def test_fm_is_the_turn_between_samples(self):
        samples = columns(*qa.noise(5 * 4000).reshape(5, -1))
        deviations = np.array([2500, 5000, 100, 2500, 75e3])
        turns = np.angle(samples * np.pad(samples, ((1, 0), (0, 0)))[:-1].conj())
        turns[0] = 0
        block = self.make(5, deviation=[None, *deviations[1:]], output="streams")
        audio = np.hstack([port.items for port in qa.run(block, samples)])
        np.testing.assert_allclose(
            audio * deviations * 2 * np.pi / RATE, turns, atol=2e-6
        )

    def test_broadcast_fm_is_deemphasised_and_loses_its_pilot(self):
        time, pitches = instants(0.1, 240e3), np.array([400, 2122, 10e3, 15e3, 19e3])
        signals = [fm(time, (pitch, 75e3)) for pitch in pitches]
        for seconds, audio_rate in ((None, 48e3), (50e-6, None), (0, 48e3)):
            gains = self.gains(
                signals,
                pitches,
                240e3,
                mode="wfm",
                audio_rate=audio_rate,
                deemphasis=seconds,
            )
            corner = 2 * np.pi * (75e-6 if seconds is None else seconds)
            np.testing.assert_allclose(
                gains[:4], 1 / np.hypot(1, corner * pitches[:4]), 0.01
            )
            self.assertLess(gains[4], 5e-4)

    def test_narrow_fm_with_its_filters(self):
        pitches = np.array([100, 200, 300, 1000, 3200, 4100, 5000])
        signals = [fm(TIME, (pitch, 2500)) for pitch in pitches]
        aliased = np.minimum(pitches, 8e3 - pitches)
        gains = self.gains(signals, aliased, audio_rate=8e3, highpass=300)
        np.testing.assert_allclose(gains[2:5], np.sinc(pitches[2:5] / RATE), 4e-3)
        self.assertLess(gains[[0, 1, 5, 6]].max(), 4e-3)
        gains = self.gains(signals[2:5], pitches[2:5], deemphasis=750e-6)
        np.testing.assert_allclose(
            gains, 1 / np.hypot(1, 2 * np.pi * 750e-6 * pitches[2:5]), 2e-3
        )

    def test_am_is_the_modulation_at_any_level(self):
        cases = [(1000, 1, 1), (1000, 0.3, 1e-6), (320, 0.8, 1e4), (3450, 0.9, 0.01)]
        signals = [level * am(TIME, pitch, depth, 700) for pitch, depth, level in cases]
        gains = self.gains(
            signals, [case[0] for case in cases], mode="am", least_sinad=65
        )
        np.testing.assert_allclose(gains, [case[1] for case in cases], 1e-3)

    def test_am_starts_with_no_crash_and_silence_is_zeros(self):
        signal = keyed(TIME, (0.2037, 0.4)) * am(TIME, 1000, 0.5)
        audio = self.make(3, mode="am").process(
            columns(signal + hiss(len(TIME), -80), signal, 0 * signal)
        )
        self.assertLess(abs(audio[4000:9000]).max(), 3)
        self.assertFalse(
            audio[:4800, 1].any() or audio[-600:, 1].any() or audio[:, 2].any()
        )

    def test_a_sideband_passes_and_the_other_does_not(self):
        pitches = np.array([300, 1234, 2700, -50, -300, -1500, -2700, 3000, 5000])
        for mode, sign in (("usb", 1), ("lsb", -1)):
            for audio_rate in (None, 12e3):
                signals = [0.25 * fm(TIME, offset=sign * pitch) for pitch in pitches]
                gains = (
                    self.gains(signals, pitches, mode=mode, audio_rate=audio_rate) / 0.25
                )
                np.testing.assert_allclose(gains[:3], 1, 1e-3)
                self.assertLess(gains[3:].max(), 1e-3)

    def test_agc_levels_a_sideband(self):
        signals = [level * fm(TIME, offset=800) for level in (1e-5, 30)]
        gains = self.gains(signals, [800, 800], mode="usb", agc=True)
        np.testing.assert_allclose(gains, 0.5, 1e-3)

    def test_each_channel_has_its_own_mode_and_a_setter_changes_it(self):
        block = self.make(2, mode=["nfm", "am"], audio_rate=8e3)
        signal = fm(TIME, (700, 1250)) * am(TIME, 1100, 0.4)
        with qa.Rig(block) as rig:
            rig.push(columns(signal, signal))
            rig.wait_for_outputs(4000)
            block.set_mode(["AM", "nfm"])
            rig.push(columns(signal, signal))
        before, after = rig.ports[0].items[1000:4000], rig.ports[0].items[5000:]
        for audio in (before[:, 0], after[:, 1]):
            self.assertAlmostEqual(heard(audio, 8e3, 700)[0], 0.5, delta=2e-3)
        for audio in (before[:, 1], after[:, 0]):
            self.assertAlmostEqual(heard(audio, 8e3, 1100)[0], 0.4, delta=2e-3)

    def test_a_nan_passes(self):
        signal = am(TIME, 1000, 0.5) * fm(TIME, (400, 1000), offset=1000)
        block = self.make(3, mode=["nfm", "am", "usb"], squelch_db=-20, agc=True)
        clean = block.process(columns(*[signal] * 3))
        for bad in (np.nan, np.inf):
            spoiled = columns(*[signal] * 3)
            spoiled[4000] = bad
            audio = block.process(spoiled)
            np.testing.assert_array_equal(audio[:4000], clean[:4000])
            np.testing.assert_allclose(audio[6000:], clean[6000:], atol=1e-3)

    def test_tags_follow_the_audio_rate(self):
        tags = [qa.Tag(10, "rx_rate", RATE), qa.Tag(10, "rx_freq", 5e6)]
        block = self.make(2, audio_rate=8e3, output="streams")
        for port in qa.run(block, columns(fm(TIME), fm(TIME)), tags):
            self.assertCountEqual(port.tags, [(3, "rx_rate", 8e3), (3, "rx_freq", 5e6)])

    def test_narrow_fm_beside_a_neighbour_40_db_stronger(self):
        rate, offset = 400e3, 56_250.0
        time = instants(0.5, rate)
        for side, pitch, deviation in ((1, 400, 2500), (-1, 1000, 1500), (1, 700, 1500)):
            band = 0.005 * fm(time, (1000, 1500), offset=offset)
            band += 0.5 * fm(time, (pitch, deviation), offset=offset + side * 12.5e3)
            for out_rate, filters in ((12.5e3, ()), (25e3, (10e3, 1.5e3))):
                tuner = gpudsp.tuner(rate, offset, out_rate, *filters, device=self.device)
                block = self.make(1, out_rate, audio_rate=6250)
                rig = qa.Rig(tuner, connect_outputs=False)
                rig.top.connect(tuner, block)
                (port,) = rig.capture(block)
                with rig:
                    rig.push(band.astype(np.complex64))
                amplitude, sinad = heard(port.items[500:-500, 0], 6250, 1000)
                self.assertAlmostEqual(amplitude, 0.6, delta=0.01)
                self.assertGreater(sinad, 45)


class Arguments(qa.TestCase):
    def test_each_bad_value_is_named(self):
        good = {"channels": 3, "samp_rate": RATE, "device": "cpu"}
        for change, pattern in (
            ({"channels": 0}, "channels=0: must be from 1 to 65536"),
            ({"samp_rate": -1}, "samp_rate=-1"),
            ({"channels": 9999, "samp_rate": 1e6}, "channels=9999: at these rates"),
            ({"mode": "cw"}, "mode='cw': must be one of nfm, wfm, am, usb, lsb"),
            ({"mode": ["am", "am"]}, "one for each of the 3 channels"),
            ({"audio_rate": 11e3}, "audio_rate=11000: .*the nearest is 12000"),
            ({"audio_rate": 48e3}, "the nearest is 24000"),
            ({"audio_rate": 4e3, "mode": "usb"}, "at least 6000"),
            ({"samp_rate": 1e7, "mode": "usb"}, "over 65536 taps"),
            ({"deviation": [1, 0, 1]}, r"deviation\[1\]=0"),
            ({"deemphasis": 75}, "deemphasis=75: must be from 0 to 0.002"),
            ({"squelch_db": np.nan}, "squelch_db=nan"),
            ({"squelch_db": "off"}, "squelch_db='off': must be a real number"),
            ({"ctcss": 1750}, "ctcss=1750: must be from 60 to 300"),
            ({"ctcss": 88.5, "mode": "am"}, "needs the mode nfm or wfm"),
            ({"highpass": 10}, "highpass=10"),
            ({"hang": -1}, "hang=-1"),
            ({"floor_channels": [3]}, "floor_channels=3: must be from 0 to 2"),
            ({"floor_channels": [[0], [1], [0, 1]]}, r"floor_channels\[2\]"),
        ):
            with self.subTest(pattern), self.assertRaisesRegex(ValueError, pattern):
                gpudsp.demodulator(**good | change)

    def test_a_setter_that_refuses_changes_nothing(self):
        block = gpudsp.demodulator(1, RATE, ctcss=88.5, device="cpu")
        with self.assertRaisesRegex(ValueError, "ctcss=88.5: needs the mode"):
            block.set_mode("am")
        block.set_ctcss(None)
        audio = block.process(columns(fm(TIME, offset=1250)))
        np.testing.assert_allclose(audio[1:], 0.5, 1e-4)


if __name__ == "__main__":
    gr_unittest.main()
