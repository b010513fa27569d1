# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_array_block
label: Array Expression
category: '[GPU DSP]'
flags: [python]

parameters:
- id: expression
  label: Expression
  dtype: _multiline
  default: xp.abs(x) ** 2
- id: in_type
  label: Input Type
  dtype: enum
  options: [complex64, complex128, float32, float64, int32, int16, int8, uint8]
  option_attributes:
    dtype: [complex, fc64, float, f64, int, short, byte, byte]
  hide: part
- id: in_length
  label: Input Length
  dtype: int
  default: '1'
  hide: ${ 'part' if in_length == 1 else 'none' }
- id: out_type
  label: Output Type
  dtype: enum
  options: [complex64, complex128, float32, float64, int32, int16, int8, uint8]
  option_attributes:
    dtype: [complex, fc64, float, f64, int, short, byte, byte]
  default: float32
  hide: part
- id: out_length
  label: Output Length
  dtype: int
  default: '1'
  hide: ${ 'part' if out_length == 1 else 'none' }
- id: decimation
  label: Decimation
  dtype: int
  default: '1'
  hide: ${ 'part' if decimation == 1 else 'none' }
- id: history
  label: History
  dtype: int
  default: '0'
  hide: ${ 'none' if history else 'part' }
- id: in_ports
  label: Inputs
  dtype: int
  default: '1'
  hide: part
- id: out_ports
  label: Outputs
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
  dtype: ${ in_type.dtype }
  vlen: ${ in_length }
  multiplicity: ${ in_ports }

outputs:
- domain: stream
  dtype: ${ out_type.dtype }
  vlen: ${ out_length }
  multiplicity: ${ out_ports }

asserts:
- ${ expression.strip() and compile('(' + expression + '\n)', '', 'eval') }
- ${ in_length >= 1 }
- ${ out_length >= 1 }
- ${ decimation >= 1 }
- ${ history >= 0 }
- ${ 1 <= in_ports <= 4096 }
- ${ 1 <= out_ports <= 4096 }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.array_block(
        function=lambda xp, ${'*' * (in_ports() > 1)}x: (
            ${expression()}
        ),
        inputs=[('${in_type}', ${in_length})] * ${in_ports},
        outputs=[('${out_type}', ${out_length})] * ${out_ports},
        decimation=${decimation},
        history=${history},
        device=${device},
        buffer_bytes=${buffer_bytes or None})
  # In a callback GRC puts self. before every variable's name, and a variable may be x.
  callbacks:
  - |-
    self.${id}.set_function(lambda _xp, ${'*' * (in_ports() > 1)}_x: (
                <% import re %>${re.sub(r'(?<![\w.])(xp?)\b', r'_\1', expression())}
            ))

documentation: |-
  Computes a Python expression on large batches of the stream: with CuPy on a GPU, where the samples stay between the GPU DSP blocks, or else with NumPy.

  Expression: x is the array of items and xp is CuPy or NumPy, as in xp.abs(x) ** 2. Variables may be used, and can change while running.
  Input Length, Output Length: the numbers in an item. With more than 1, an array has a row for each item.
  Decimation, History: x has History + n * Decimation items, with zeros before the stream's start, and the expression must give n.
  Inputs: with several, they are x[0], x[1] and so on.
  Outputs: with several, the expression gives an array for each, with commas between.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU if CuPy is installed, else the CPU.
  Ring Size: None is 128 MiB on a GPU, and 0 keeps GNU Radio's size. A source that waits to fill its buffer is late by half of it.

file_format: 1
