# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_filterbank_sink
label: Filterbank Sink
category: '[GPU DSP]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_save
- id: channels
  label: Channels
  dtype: int
  default: '1024'
- id: first_freq
  label: First Channel (Hz)
  dtype: real
  default: -samp_rate / 2
- id: spacing
  label: Spacing (Hz)
  dtype: real
  default: samp_rate / 1024
- id: interval
  label: Interval (s)
  dtype: real
  default: 256 * 1024 / samp_rate
- id: center_freq
  label: Center Frequency
  dtype: raw
  default: '0.0'
- id: ifs
  label: IFs
  dtype: int
  default: '1'
  hide: part
- id: bits
  label: Bits
  dtype: int
  options: ['32', '16', '8', '4', '2', '1']
  default: '32'
- id: scale
  label: Scale
  dtype: real
  default: '1.0'
  hide: ${ 'part' if bits == 32 else 'none' }
- id: offset
  label: Offset
  dtype: real
  default: '0.0'
  hide: ${ 'part' if bits == 32 else 'none' }
- id: descending
  label: Highest Channel First
  dtype: bool
  options: ['True', 'False']
  hide: part
- id: start_time
  label: Start Time (s since 1970)
  category: Observation
  dtype: raw
  default: None
  hide: part
- id: source_name
  label: Source Name
  category: Observation
  dtype: string
  default: unknown
  hide: part
- id: src_raj
  label: RA (hhmmss.s)
  category: Observation
  dtype: real
  default: '0.0'
  hide: part
- id: src_dej
  label: Dec (ddmmss.s)
  category: Observation
  dtype: real
  default: '0.0'
  hide: part
- id: telescope_id
  label: Telescope ID
  category: Observation
  dtype: int
  default: '0'
  hide: part

inputs:
- domain: stream
  dtype: float
  vlen: ${ channels }
  multiplicity: ${ ifs }

asserts:
- ${ len(path) > 0 }
- ${ 1 <= channels <= 2 ** 24 and channels * bits % 8 == 0 }
- ${ spacing != 0 }
- ${ interval > 0 }
- ${ 1 <= ifs <= 64 }
- ${ bits in (1, 2, 4, 8, 16, 32) }
- ${ scale > 0 }
- ${ 1 <= len(source_name) <= 79 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.filterbank_sink(
        path=${path},
        channels=${channels},
        first_freq=${first_freq},
        spacing=${spacing},
        interval=${interval},
        ifs=${ifs},
        bits=${bits},
        scale=${scale},
        offset=${offset},
        descending=${descending},
        center_freq=${center_freq or None},
        start_time=${start_time or None},
        source_name=${source_name},
        src_raj=${src_raj},
        src_dej=${src_dej},
        telescope_id=${telescope_id})

documentation: |-
  Writes spectra as a SIGPROC filterbank file, in place of any file of that name.

  First Channel: the centre of the input's channel 0, as an offset from Center Frequency.
  Interval: the time from one spectrum to the next. Behind a Spectrometer it is Averages * Channels / Sample Rate.
  Center Frequency: None takes the first spectrum's rx_freq tag.
  IFs: an input for each, such as two polarisations, or Stokes I, Q, U and V.
  Bits: 32 stores floats. Fewer store value * Scale + Offset as the nearest unsigned integer that fits.
  Highest Channel First: the order that pulsar software expects.
  Start Time: None takes the first spectrum's rx_time tag, or else the computer's clock.
  RA, Dec: as SIGPROC has them, hhmmss.s and ddmmss.s.

file_format: 1
