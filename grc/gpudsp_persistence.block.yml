# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_persistence
label: Persistence
category: '[GPU DSP]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '1024'
- id: levels
  label: Levels
  dtype: int
  default: '256'
- id: min_db
  label: Lowest (dB)
  dtype: real
  default: '-120.0'
- id: max_db
  label: Highest (dB)
  dtype: real
  default: '0.0'
- id: spectra
  label: Spectra
  dtype: int
  default: '1024'
- id: columns
  label: Columns
  dtype: raw
  default: None
  hide: ${ 'none' if columns else 'part' }
- id: restart_tag
  label: Restart Tag
  dtype: string
  hide: ${ 'none' if restart_tag else 'part' }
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
  dtype: float
  vlen: ${ channels }

outputs:
- domain: stream
  dtype: float
  vlen: ${ levels * (columns or channels) }

asserts:
- ${ 1 <= channels <= 2**24 }
- ${ 1 <= levels <= 65536 and levels * (columns or channels) <= 2**27 }
- ${ -370 <= min_db < max_db <= 370 }
- ${ 1 <= spectra < 2**31 }
- ${ columns is None or 1 <= columns <= channels }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.persistence(
        channels=${channels},
        levels=${levels},
        min_db=${min_db},
        max_db=${max_db},
        spectra=${spectra},
        columns=${columns or None},
        device=${device},
        buffer_bytes=${buffer_bytes or None},
        restart_tag=${restart_tag})
  callbacks:
  - set_range(${min_db}, ${max_db})
  - set_spectra(${spectra})

documentation: |-
  Counts how often spectra of linear power (not dB) pass through each cell of a display, on a GPU or the CPU.

  Each output is Levels rows of Columns fractions, lowest level first.

  Lowest, Highest: the range that the levels divide. Power beyond it counts in the first or last level. They can change while running.
  Spectra: how many are counted into each output. It can change while running.
  Columns: None is one for each channel. With fewer, a column takes the highest of its channels.
  Restart Tag: a tag with this key, such as rx_freq, drops the unfinished output.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size.

file_format: 1
