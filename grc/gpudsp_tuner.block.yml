# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_tuner
label: Tuner
category: '[GPU DSP]'
flags: [python]

parameters:
- id: input
  label: Input Type
  dtype: enum
  options: [cf32, cf64, rf32, rf64, ci16, ri16, ci8, ri8, cu8]
  option_attributes:
    dtype: [complex, fc64, float, f64, sc16, short, sc8, byte, sc8]
  hide: part
- id: samp_rate
  label: Sample Rate
  dtype: real
  default: samp_rate
- id: center_freq
  label: Center Frequency
  dtype: real
  default: '0'
- id: frequencies
  label: Frequencies
  dtype: real_vector
  default: '[0]'
- id: out_rate
  label: Output Rate
  dtype: real
  default: '16000'
- id: bandwidth
  label: Bandwidth
  dtype: raw
  default: None
  hide: ${ 'part' if bandwidth is None else 'none' }
- id: transition
  label: Transition
  dtype: raw
  default: None
  hide: ${ 'part' if transition is None else 'none' }
- id: output
  label: Output
  dtype: enum
  options: [vector, streams]
  option_labels: [Vector, Streams]
  hide: part
- id: freq_tag
  label: Center Tag
  category: Advanced
  dtype: string
  default: rx_freq
  hide: part
- id: device
  label: Device
  dtype: string
  options: [auto, cpu, cuda, 'cuda:0', 'cuda:1']
  hide: ${ 'part' if device == 'auto' else 'none' }
- id: buffer_bytes
  label: Ring Size (bytes)
  category: Advanced
  dtype: raw
  default: None
  hide: part

inputs:
- domain: stream
  dtype: ${ input.dtype }
- domain: message
  id: freq
  optional: true

outputs:
- domain: stream
  dtype: complex
  vlen: ${ 1 if output == 'streams' else len(frequencies) }
  multiplicity: ${ len(frequencies) if output == 'streams' else 1 }

asserts:
- ${ samp_rate > 0 }
- ${ out_rate > 0 }
- ${ 1 <= len(frequencies) <= 16384 }
- ${ max(frequencies, default=center_freq) - center_freq <= samp_rate / 2 }
- ${ center_freq - min(frequencies, default=center_freq) <= samp_rate / 2 }
- ${ not isinstance(bandwidth, (int, float)) or 0 < bandwidth < out_rate }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.tuner(
        samp_rate=${samp_rate},
        frequencies=(${frequencies}),
        out_rate=${out_rate},
        bandwidth=${bandwidth or None},
        transition=${transition or None},
        center_freq=${center_freq},
        output='${output}',
        freq_tag=${freq_tag},
        input='${input}',
        device=${device},
        buffer_bytes=${buffer_bytes or None})
  callbacks:
  - set_center_freq(${center_freq})
  - set_frequencies((${frequencies}))

documentation: |-
  Mixes down, filters and resamples any number of channels, each at any frequency, on a GPU or the CPU. With one channel it is a frequency-translating filter and a rational resampler.

  Center Frequency: that of the input. An rx_freq tag moves it, and the channels stay on their frequencies. For offsets behind a source that tags its tuning, clear Center Tag.
  Frequencies: in Hz, within half of the Sample Rate from the centre.
  Output Rate: need not divide the Sample Rate.
  Bandwidth: the width that passes, as one value or one for each channel. None is 0.7 of the Output Rate.
  Transition: from there to 80 dB down. None is a fifth of the Bandwidth. The Bandwidth and twice this must fit in the Output Rate.
  Output: one port of vectors, as the Demodulator takes them, or a stream port for each channel.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size. A source that waits to fill its buffer is late by half of it.

  The frequencies and the centre can change while running. The port freq takes a pair of a channel's number and its frequency.

file_format: 1
