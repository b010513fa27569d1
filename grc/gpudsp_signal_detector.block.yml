# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_signal_detector
label: Signal Detector
category: '[GPU DSP]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '1024'
- id: sensitivity
  label: Sensitivity
  dtype: real
  default: '1.0'
- id: first_freq
  label: First Frequency
  dtype: real
  default: '0.0'
- id: spacing
  label: Spacing
  dtype: real
  default: '1.0'
- id: period
  label: Occupancy Period
  dtype: int
  default: '0'
  hide: ${ 'none' if period else 'part' }
- id: restart_tag
  label: Restart Tag
  dtype: string
  hide: ${ 'none' if restart_tag else 'part' }
- id: device
  label: Device
  dtype: string
  options: [auto, cpu, cuda, 'cuda:0', 'cuda:1']
  hide: ${ 'part' if device == 'auto' else 'none' }
- id: looks
  label: Looks
  category: Advanced
  dtype: raw
  default: None
  hide: part
- id: block
  label: Block (spectra)
  category: Advanced
  dtype: raw
  default: None
  hide: part
- id: buffer_bytes
  label: Ring Size (bytes)
  category: Advanced
  dtype: raw
  default: None
  hide: part

inputs:
- domain: stream
  dtype: float
  vlen: ${ channels }

outputs:
- id: signals
  domain: message
  optional: true
- id: occupancy
  domain: message
  optional: true

asserts:
- ${ 16 <= channels <= 2**20 }
- ${ 0.01 <= sensitivity <= 100 }
- ${ spacing > 0 }
- ${ period >= 0 }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ looks is None or looks >= 0.01 }
- ${ block is None or 16 <= block <= 64 }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.signal_detector(
        channels=${channels},
        sensitivity=${sensitivity},
        first_freq=${first_freq},
        spacing=${spacing},
        period=${period},
        restart_tag=${restart_tag},
        looks=${looks or None},
        block=${block or None},
        device=${device},
        buffer_bytes=${buffer_bytes or None})
  callbacks:
  - set_sensitivity(${sensitivity})

documentation: |-
  Finds transmissions in spectra of linear power (not dB), on a GPU or the CPU.

  signals gives a dictionary for each: start and length in spectra, low and high, power, snr_db, steady, id and ongoing. One that lasts also comes when it begins, with ongoing set. occupancy gives each channel's share of the time in use.

  Sensitivity: larger finds fainter signals, and more that are false. It can change while running.
  First Frequency, Spacing: of the channels' centres. With the defaults, low and high are in channels.
  Occupancy Period: in spectra. 0 gives one message, at the end.
  Restart Tag: a tag with this key, such as rx_freq, ends all signals and forgets the floor.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Looks: the independent values in a pixel of noise. None measures it.
  Block: the spectra that share a noise floor, from 16 to 64.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size.

file_format: 1
