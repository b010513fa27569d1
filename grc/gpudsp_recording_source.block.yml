# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_recording_source
label: Recording Source
category: '[GPU DSP]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_open
- id: expect
  label: Output Type
  dtype: enum
  options: [cf32, cf64, rf32, rf64, ci16, ri16, ci8, ri8, cu8]
  option_attributes:
    dtype: [complex, fc64, float, f64, sc16, short, sc8, byte, sc8]
- id: convert
  label: Convert to Output Type
  dtype: bool
  options: ['False', 'True']
  hide: ${ 'none' if convert else 'part' }
- id: repeat  # GRC's templates reserve the words loop and capture
  label: Loop
  dtype: bool
  options: ['False', 'True']
- id: realtime
  label: Real Time
  dtype: bool
  options: ['False', 'True']
- id: format
  label: Stored Type
  category: Overrides
  dtype: string
  hide: ${ 'none' if format else 'part' }
- id: rate
  label: Sample Rate
  category: Overrides
  dtype: raw
  default: None
  hide: ${ 'part' if rate is None else 'none' }
- id: freq
  label: Center Frequency
  category: Overrides
  dtype: raw
  default: None
  hide: ${ 'part' if freq is None else 'none' }
- id: channel
  label: Channel
  dtype: raw
  default: None
  hide: ${ 'part' if channel is None else 'none' }
- id: iq
  label: Channels as I and Q
  dtype: bool
  options: ['False', 'True']
  hide: ${ 'none' if iq else 'part' }
- id: capture_index
  label: Capture
  dtype: raw
  default: None
  hide: ${ 'part' if capture_index is None else 'none' }
- id: buffer_bytes
  label: Ring Size (bytes)
  category: Advanced
  dtype: raw
  default: None
  hide: part

outputs:
- domain: stream
  dtype: ${ expect.dtype }

asserts:
- ${ len(path) > 0 }
- ${ not convert or expect in ('cf32', 'rf32') }
- ${ rate is None or isinstance(rate, str) or rate >= 1 }
- ${ channel is None or channel >= 0 }
- ${ capture_index is None or capture_index >= 0 }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.recording_source(
        path=${path},
        loop=${repeat},
        realtime=${realtime},
        format=${format} or None,
        rate=${rate or None},
        freq=${freq or None},
        channel=${channel or None},
        iq=${iq},
        capture=${capture_index or None},
        buffer_bytes=${buffer_bytes or None},
        expect='${expect}',
        output='${expect}' if ${convert} else None)
  callbacks:
  - set_loop(${repeat})

documentation: |-
  Streams a SigMF, WAV, NumPy, SDRangel, DADA, VDIF, GUPPI or raw recording, or a pipe. Each capture is tagged with rx_freq, rx_rate and rx_time, as far as the file's metadata or name gives them.

  Output Type: the type that the file stores, or floats if that is not in the list. A file of another type stops the flowgraph with an error that names the right one. Give the GPU DSP blocks that read it the same Input Type.
  Convert to Output Type: gives cf32, or rf32 from real samples, whatever the file stores. Stock blocks need that; the GPU DSP blocks are faster without it.
  Loop: repeats a file. It can change while running.
  Real Time: gives samples at the recording's rate, so no Throttle is needed.
  Channel: one of several interleaved channels or polarisations, from 0. Two real ones may be read as I and Q instead.
  Capture: one SigMF capture, from 0. None reads them all.
  Stored Type, Sample Rate, Center Frequency: these replace what the file says. The type is a name such as cu8, cs16 or ri16_be.
  Ring Size: None is 32 MiB, and 0 keeps GNU Radio's size.

file_format: 1
