# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_synthetic_band
label: Synthetic Band
category: '[GPU DSP]'
flags: [python]

parameters:
- id: seconds
  label: Seconds
  dtype: real
  default: '2'
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ seconds > 0 }
- ${ seed >= 0 }

templates:
  imports: from gnuradio.gpudsp.sources import ReaderSource, synthetic
  make: ReaderSource(synthetic.SyntheticReader(${seconds}, ${seed}).read_into, 8)

documentation: |-
  The band that the gpudsp commands call demo: 2.4 MS/s around 434 MHz, with noise, carriers, a hopper, a chirp, bursts, five narrow FM stations and, from 2.1 s on, twenty callers. It is not throttled, and ends after Seconds.

  Seed: chooses the noise, the hops and the bursts.

  With 50 channels of 48 kHz, the stations are in channels -22, -20, -19, -17 and -15.

file_format: 1
