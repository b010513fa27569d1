# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_fft
label: FFT (GPU DSP)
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
- id: size
  label: FFT Size
  dtype: int
  default: '1024'
- id: forward
  label: Direction
  dtype: bool
  options: ['True', 'False']
  option_labels: [Forward, Reverse]
- id: window
  label: Window
  dtype: raw
  default: None
  hide: ${ 'part' if window is None else 'none' }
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
  vlen: ${ size }

outputs:
- domain: stream
  dtype: ${ input.result }
  vlen: ${ size }

asserts:
- ${ 1 <= size <= 2**24 }
- ${ window is None or len(window) in (0, size) }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: |-
    from gnuradio import gpudsp
    from gnuradio.fft import window
  make: |-
    gpudsp.fft(
        size=${size},
        forward=${forward},
        window=${window or None},
        shift=${shift},
        input='${input}',
        device=${device},
        buffer_bytes=${buffer_bytes or None})
  callbacks:
  - set_window(${window or None})

documentation: |-
  The FFT of each vector, on a GPU or the CPU. It replaces GNU Radio's FFT block: nothing is normalised, and real input gives all the bins.

  Input Type: cf64 and rf64 are transformed, and put out, in double precision.
  FFT Size: any up to 2^24. gpudsp.next_fast_size(n) gives a fast one from n up.
  Window: None, or one float for each sample, such as window.blackmanharris(1024). It can change while running.
  Shift: 0 Hz is in the middle of the output of a forward transform, or of the input of a reverse one.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size. A source that waits to fill its buffer is late by half of it.

file_format: 1
