# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists of channels, as spreadsheets and people save them."""

from gnuradio import gr_unittest
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.receiving import Band, Channel, read_list

from tests.support.commands import CommandCase

BAND = Band(2.4e6, 446e6)
WANTED = [Channel(446_006_250, "Süd, 1", "nfm", 88.5, 12_500), Channel(446_500_000)]
HEADER = "frequency,name,mode,tone,bandwidth\n"
CLEAN = HEADER + '446006250,"Süd, 1",nfm,88.5,12500\n446500000,,,,\n'


class Lists(CommandCase):
    def read(self, text, band=BAND):
        path = self.folder / "list.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_list(path, band)

    def test_every_usual_form_gives_the_same_channels(self):
        for text in (
            CLEAN,
            "\ufeff" + CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r").rstrip(),
            "sep=,\nFrequency list, March\n,,,,\n" + CLEAN + ",,,,\n\n",
            CLEAN.replace("\n", ",,\n"),
            "Name;Frequency (MHz);MODE;CTCSS;BW [kHz]\n"
            "Süd, 1;446,00625;FM;88,5;12,5\n;446,5\n",
            "No.\tfreq_khz\tname\tmode\ttone\tbandwidth\n"
            "1\t446006.25\tSüd, 1\tNFM\t88.5 Hz\t12.5\n"
            "2\t446500\n",
            HEADER + '446.00625 MHz, "Süd, 1", nbfm, 88.5 PL, 12.5k\n 0.4465G \n',
            HEADER + '"446,006,250","Süd, 1",nfm,88.50,"12,500"\n"446,500"\n',
            HEADER + '4.4600625E+08,"Süd, 1",nfm,8.85E+01,1.25e4\n446.500\n',
            HEADER.replace(",", ";")
            + "446.006.250,00;Süd, 1;nfm;88,5;12.500\n446\u202f500\u202f000\n",
        ):
            with self.subTest(text):
                self.assertEqual(self.read(text), WANTED)

    def test_one_column_with_decimal_commas(self):
        self.assertEqual(self.read("Frequency\n446,5\n"), WANTED[1:])

    def test_offsets_and_low_frequencies(self):
        found = self.read("frequency\n-0.5\n\u2212250k\n12500\n0\n", Band(2.4e6, None))
        self.assertEqual([each.frequency for each in found], [-5e5, -25e4, 12_500, 0])
        self.assertEqual(found[0].label(), "minus500000Hz")

    def test_chirps_columns(self):
        text = (
            "Location,Name,Frequency,Duplex,Offset,Tone,rToneFreq,cToneFreq,Mode\n"
            "1,A,446.100000,,0.000000,TSQL,88.5,103.5,NFM\n"
            "2,B,446.200000,+,0.600000,Tone,88.5,88.5,FM\n"
        )
        self.assertEqual(
            self.read(text),
            [Channel(446.1e6, "A", "nfm", 103.5), Channel(446.2e6, "B", "nfm")],
        )

    def test_what_cannot_be_read_names_its_cause(self):
        for text, pattern in (
            ("", "no column is headed frequency"),
            ("446.1,PMR\n", "no column is headed frequency"),
            (HEADER, "from 1 to 16000 channels"),
            (HEADER + "446\n" * 16_001, "from 1 to 16000 channels"),
            (CLEAN.encode("cp1252"), "is not UTF-8 text; save it as CSV UTF-8"),
            (CLEAN.encode("utf-16"), "is not UTF-8 text"),
            (b"frequency\n" + b" " * 2**24, "is over 16 MiB"),
            (
                "frequency,Frequency (MHz)\n1,2\n",
                "line 1: two columns are headed frequency",
            ),
            (
                "frequency,name\n446,00625,PMR\n",
                "line 2: it has more cells than the header",
            ),
            (HEADER + '446,"open\n446.1,x\n', "line 3: bad quoting"),
            (CLEAN + ",Total\n", "line 4: '' is not a number"),
            (
                CLEAN + "145.5\n",
                "line 4: 145.5 is outside the band, 444.8 MHz to 447.2 MHz",
            ),
            ("frequency (Hz)\n446.1\n", "line 2: 446.1 is outside the band"),
            (HEADER + "446,,DMR\n", "line 2: 'DMR' is not one of the modes"),
            (HEADER + "446,,,071\n", "line 2: '071' is not a CTCSS tone"),
            (HEADER + "446,,,,0\n", "line 2: 0 is not a bandwidth"),
        ):
            with self.subTest(pattern), self.assertRaisesRegex(GpudspError, pattern):
                self.read(text)

    def test_a_number_that_reads_two_ways_is_refused(self):
        with self.assertRaisesRegex(GpudspError, "7,100 could be 7.1 kHz or 7.1 MHz"):
            self.read("frequency;name\n7,100;x\n", Band(64e6, 0))


if __name__ == "__main__":
    gr_unittest.main()
