# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_fft2d
label: 2-D FFT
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
- id: rows
  label: Rows
  dtype: int
  default: '64'
- id: cols
  label: Columns
  dtype: int
  default: '256'
- id: forward
  label: Direction
  dtype: bool
  options: ['True', 'False']
  option_labels: [Forward, Reverse]
- id: shift
  label: Shift
  dtype: bool
  options: ['False', 'True']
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
  vlen: ${ rows * cols }

outputs:
- domain: stream
  dtype: ${ input.result }
  vlen: ${ rows * cols }

asserts:
- ${ 1 <= rows <= 2**24 }
- ${ 1 <= cols <= 2**24 }
- ${ rows * cols <= 2**25 }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.fft2d(
        rows=${rows},
        cols=${cols},
        forward=${forward},
        shift=${shift},
        input='${input}',
        device=${device},
        buffer_bytes=${buffer_bytes or None})

documentation: |-
  The two-dimensional FFT of each vector, on a GPU or the CPU. A vector is a matrix, one row after another. Nothing is normalised, and real input gives all the bins.

  Input Type: cf64 and rf64 are transformed, and put out, in double precision.
  Rows, Columns: any, with up to 2^25 points in all. gpudsp.next_fast_size(n) gives a fast length from n up.
  Shift: on both axes, 0 Hz is in the middle of the output of a forward transform, or of the input of a reverse one.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size. A source that waits to fill its buffer is late by half of it.

file_format: 1
