# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_demodulator
label: Demodulator
category: '[GPU DSP]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '1'
- id: samp_rate
  label: Channel Rate
  dtype: real
  default: '16000'
- id: mode
  label: Mode
  dtype: raw
  default: "'nfm'"
  options: ["'nfm'", "'wfm'", "'am'", "'usb'", "'lsb'"]
  option_labels: [Narrow FM, Broadcast FM, AM, USB, LSB]
- id: audio_rate
  label: Audio Rate
  dtype: raw
  default: None
  hide: ${ 'part' if audio_rate is None else 'none' }
- id: deviation
  label: Deviation (Hz)
  dtype: raw
  default: None
  hide: ${ 'part' if deviation is None else 'none' }
- id: deemphasis
  label: De-emphasis (s)
  dtype: raw
  default: None
  hide: ${ 'part' if deemphasis is None else 'none' }
- id: squelch_db
  label: Squelch (dB)
  dtype: raw
  default: None
  hide: ${ 'part' if squelch_db is None else 'none' }
- id: ctcss
  label: CTCSS (Hz)
  dtype: raw
  default: None
  hide: ${ 'part' if ctcss is None else 'none' }
- id: highpass
  label: High-pass (Hz)
  dtype: raw
  default: None
  hide: ${ 'part' if highpass is None else 'none' }
- id: output
  label: Output
  dtype: enum
  options: [vector, streams]
  option_labels: [Vector, Streams]
  hide: part
- id: agc
  label: Sideband AGC
  category: Advanced
  dtype: bool
  default: 'False'
  hide: part
- id: hang
  label: Hang (s)
  category: Advanced
  dtype: raw
  default: '0.05'
  hide: part
- id: floor_channels
  label: Floor Channels
  category: Advanced
  dtype: raw
  default: None
  hide: ${ 'part' if floor_channels is None else 'none' }
- id: mute
  label: Mute When Closed
  category: Advanced
  dtype: bool
  default: 'True'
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
  dtype: complex
  vlen: ${ channels }

outputs:
- domain: stream
  dtype: float
  vlen: ${ 1 if output == 'streams' else channels }
  multiplicity: ${ channels if output == 'streams' else 1 }
- domain: message
  id: squelch
  optional: true

asserts:
- ${ 1 <= channels <= 65536 }
- ${ samp_rate > 0 }
- ${ audio_rate is None or audio_rate > 0 and round(samp_rate / audio_rate, 6) % 1 == 0 }
- ${ not isinstance(mode, str) or mode.lower() in ('nfm', 'wfm', 'am', 'usb', 'lsb') }
- ${ not isinstance(ctcss, (int, float)) or ctcss == 0 or 60 <= ctcss <= 300 }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.demodulator(
        channels=${channels},
        samp_rate=${samp_rate},
        mode=${mode},
        audio_rate=${audio_rate or None},
        deviation=${deviation or None},
        deemphasis=${deemphasis or None},
        squelch_db=${squelch_db or None},
        ctcss=${ctcss or None},
        highpass=${highpass or None},
        output='${output}',
        agc=${agc},
        hang=${hang},
        floor_channels=${floor_channels or None},
        mute=${mute},
        device=${device},
        buffer_bytes=${buffer_bytes or None})
  callbacks:
  - set_mode(${mode})
  - set_squelch_db(${squelch_db or None})
  - set_ctcss(${ctcss or None})

documentation: |-
  FM, AM and SSB audio from the vectors of a Tuner or a Channelizer, on a GPU or the CPU. Each entry from Mode to High-pass, but for the Audio Rate, is one value or a list with one for each channel.

  Audio Rate: the Channel Rate over a whole number. None is the Channel Rate.
  Deviation: at which FM's audio is 1. None is 2500 Hz, or 75 kHz for broadcast FM.
  De-emphasis: None is none, or 75e-6 for broadcast FM.
  Squelch: the power in dBFS that opens a channel. A closed one gives zeros.
  CTCSS: a tone that must be there too.
  High-pass: takes that tone out of the audio, if it is 1.5 times as high.
  Sideband AGC: levels usb and lsb, so that a steady tone is 0.5.
  Mute When Closed: without it, the squelch only reports.
  Hang: how long a squelch stays open without its signal.
  Floor Channels: the numbers of channels that measure the noise. The Squelch then counts from that.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size.

  The Mode, the Squelch and CTCSS can change while running. The port squelch reports each opening and closing.

file_format: 1
