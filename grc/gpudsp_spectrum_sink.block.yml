# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_spectrum_sink
label: Spectrum Analyzer Sink
category: '[GPU DSP]'
flags: [python, need_qt_gui]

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
- id: nfft
  label: FFT Size
  dtype: int
  default: '4096'
- id: device
  label: Device
  dtype: string
  options: [auto, cpu, cuda, 'cuda:0', 'cuda:1']
  hide: ${ 'part' if device == 'auto' else 'none' }
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- domain: stream
  dtype: ${ input.dtype }
- domain: message
  id: freq
  optional: true

outputs:
- domain: message
  id: freq
  optional: true

asserts:
- ${ samp_rate > 0 }
- ${ 64 <= nfft <= 2**20 }
- ${ nfft <= 16384 or nfft % 1024 == 0 }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.spectrum_sink(
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        nfft=${nfft},
        input='${input}',
        device=${device})
    ${ gui_hint() % f'self.{id}.qwidget()' }
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
  - set_nfft(${nfft})

documentation: |-
  A spectrum analyzer that sees every sample: traces, persistence, a waterfall, markers, band power, a mask trigger that saves SigMF, and listening. Press F1 in it for the keys. It needs pyqtgraph.

  freq (out): a double click on a plot, or a frequency typed in, as the pair ("freq", Hz). Message Pair to Var turns it into the variable that tunes a radio and this block.
  freq (in): such a pair sets the center frequency.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.

  Sample Rate, Center Frequency and FFT Size can change while running. No change locks the flowgraph, so other branches lose no sample.

file_format: 1
