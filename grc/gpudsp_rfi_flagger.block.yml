# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_rfi_flagger
label: RFI Flagger
category: '[GPU DSP]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '1024'
- id: block
  label: Block (spectra)
  dtype: int
  default: '256'
- id: sensitivity
  label: Sensitivity
  dtype: real
  default: '1.0'
- id: sir
  label: Rank Operator
  dtype: real
  default: '0.02'
  hide: part
- id: replace
  label: Replace With
  dtype: string
  options: [nan, zero, background, keep]
- id: protect
  label: Protect
  dtype: raw
  default: '[]'
  hide: ${ 'none' if protect else 'part' }
- id: transients
  label: Dispersed Bursts
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: [Flag, Keep]
- id: zero_is_data
  label: Zero
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: [Invalid, Data]
  hide: ${ 'none' if zero_is_data else 'part' }
- id: restart_tag
  label: Restart Tag
  dtype: string
  hide: ${ 'none' if restart_tag else 'part' }
- id: device
  label: Device
  dtype: string
  options: [auto, cpu, cuda, 'cuda:0', 'cuda:1']
  hide: ${ 'part' if device == 'auto' else 'none' }
- id: threshold
  label: First Threshold
  category: SumThreshold
  dtype: real
  default: '4.1'
  hide: part
- id: ratio
  label: Ratio
  category: SumThreshold
  dtype: real
  default: '1.37'
  hide: part
- id: windows
  label: Windows
  category: SumThreshold
  dtype: int
  default: '7'
  hide: part
- id: passes
  label: Passes
  category: SumThreshold
  dtype: int
  default: '2'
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
- label: out
  domain: stream
  dtype: float
  vlen: ${ channels }
- label: mask
  domain: stream
  dtype: byte
  vlen: ${ channels }
  optional: true
- id: stats
  domain: message
  optional: true

asserts:
- ${ 16 <= channels <= 2**20 }
- ${ 16 <= block <= 2**20 and block * channels <= 2**28 }
- ${ 0.01 <= sensitivity <= 100 }
- ${ 0 <= sir <= 0.9 }
- ${ replace in ('nan', 'zero', 'background', 'keep') }
- ${ {type(pair) for pair in protect or []} <= {tuple, list} }
- ${ all(0 <= first <= last for first, last in protect or []) }
- ${ max([0] + [last for _, last in protect or []]) < channels }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ 0.1 <= threshold <= 1000 }
- ${ 1 <= ratio <= 4 }
- ${ 1 <= windows <= 9 }
- ${ 1 <= passes <= 8 }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.rfi_flagger(
        channels=${channels},
        block=${block},
        sensitivity=${sensitivity},
        sir=${sir},
        replace=${replace},
        protect=${protect or []},
        restart_tag=${restart_tag},
        device=${device},
        buffer_bytes=${buffer_bytes or None},
        threshold=${threshold},
        ratio=${ratio},
        windows=${windows},
        passes=${passes},
        transients=${transients},
        zero_is_data=${zero_is_data})
  callbacks:
  - set_sensitivity(${sensitivity})

documentation: |-
  Flags interference in spectra of linear power (not dB), on a GPU or the CPU.

  out gives the same spectra with flagged pixels replaced, at most two blocks late. mask is 1 where flagged. stats gives each block's flagged fraction, overall and per channel.

  Block: the spectra that are searched together.
  Sensitivity: larger flags more. It can change while running.
  Rank Operator: widens flags by about this part of their length, and fills gaps in them. 0 is none.
  Replace With: nan, zero, background (the fitted level) or keep.
  Protect: (first, last) channel ranges, such as [(100, 120)], where only invalid pixels are flagged.
  Dispersed Bursts: Keep spares a pulsar or a fast radio burst of any strength, and with them all else that is brief and fills under half the band.
  Zero: Data takes 0 as a level like any other, as in spectra of 1, 2 or 4 bits.
  Restart Tag: a tag with this key, such as rx_freq, ends the block and forgets all history.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  First Threshold: for one pixel, in standard deviations. It falls by Ratio each time the window doubles.
  Windows: how many lengths are tried, from 1 pixel up by doubling.
  Passes: how often the search and the fit of the background are repeated.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size. The input ring holds at least four blocks.

file_format: 1
