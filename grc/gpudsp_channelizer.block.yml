# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_channelizer
label: Channelizer
category: '[GPU DSP]'
flags: [python]

parameters:
- id: input
  label: Input Type
  dtype: enum
  options: [cf32, cf64, rf32, rf64, ci16, ri16, ci8, ri8, cu8]
  option_attributes:
    dtype: [complex, fc64, float, f64, sc16, short, sc8, byte, sc8]
    result: [complex, fc64, complex, fc64, complex, complex, complex, complex, complex]
  hide: part
- id: channels
  label: Channels
  dtype: int
  default: '8'
- id: decimation
  label: Decimation
  dtype: raw
  default: None
  hide: ${ 'part' if decimation is None else 'none' }
- id: taps
  label: Taps
  dtype: raw
  default: None
  hide: ${ 'part' if taps is None else 'none' }
- id: channel_map
  label: Channel Map
  dtype: raw
  default: None
  hide: ${ 'part' if channel_map is None else 'none' }
- id: output
  label: Output
  dtype: enum
  options: [vector, streams]
  option_labels: [Vector, Streams]
  hide: part
- id: batch
  label: Inputs
  dtype: int
  default: '1'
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
  multiplicity: ${ batch }

outputs:
- domain: stream
  dtype: ${ input.result }
  vlen: >-
    ${ 1 if output == 'streams'
    else channels if channel_map is None else len(channel_map) }
  multiplicity: >-
    ${ batch * (1 if output == 'vector'
    else channels if channel_map is None else len(channel_map)) }

asserts:
- ${ 2 <= channels <= 65536 }
- ${ decimation is None or 1 <= decimation <= channels }
- ${ taps is None or 1 <= len(taps) <= 2**26 }
- ${ channel_map is None or len(channel_map) > 0 }
- ${ channel_map is None or -channels <= min(channel_map, default=0) }
- ${ channel_map is None or max(channel_map, default=0) < channels }
- ${ 1 <= batch <= 4096 }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: |-
    from gnuradio import gpudsp
    from gnuradio.filter import firdes
  make: |-
    gpudsp.channelizer(
        channels=${channels},
        decimation=${decimation or None},
        taps=${taps or None},
        channel_map=${channel_map or None},
        output='${output}',
        batch=${batch},
        input='${input}',
        device=${device},
        buffer_bytes=${buffer_bytes or None})
  callbacks:
  - set_taps(${taps or None})
  - set_channel_map(${channel_map or None})

documentation: |-
  A polyphase channelizer, on a GPU or the CPU. It gives the same samples as GNU Radio's Polyphase Channelizer with an oversampling ratio of Channels / Decimation.

  Channels: channel k is centred k / Channels of the sample rate above the input's centre. The upper half are the negative frequencies.
  Decimation: from 1 to Channels. None is Channels.
  Taps: a real or complex low-pass filter at the input's rate. None is gpudsp.channelizer_taps(Channels).
  Channel Map: the channels to put out, in order, such as [1, 3]; -1 is the first below the centre. None is all.
  Output: one port of vectors, or one stream port for each entry of the map.
  Inputs: independent streams that share one launch. Each has its own ports, in input order.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size. A source that waits to fill its buffer is late by half of it.

  Taps, and the entries of the Channel Map, can change while running.

file_format: 1
