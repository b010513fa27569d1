# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_spectrometer
label: Spectrometer
category: '[GPU DSP]'
flags: [python]

parameters:
- id: input
  label: Input Type
  dtype: enum
  options: [cf32, cf64, rf32, rf64, ci16, ri16, ci8, ri8, cu8]
  option_attributes:
    dtype: [complex, fc64, float, f64, sc16, short, sc8, byte, sc8]
    kind: [complex, complex, real, real, complex, real, complex, real, complex]
  hide: part
- id: samp_rate
  label: Sample Rate
  dtype: real
  default: samp_rate
- id: nfft
  label: Channels
  dtype: int
  default: '1024'
- id: taps
  label: Taps a Channel
  dtype: int
  default: '4'
- id: averages
  label: Averages
  dtype: int
  default: '256'
- id: inputs
  label: Inputs
  dtype: int
  default: '1'
- id: products
  label: Products
  dtype: enum
  options: [power, stokes, cross]
  option_labels: [Power, 'Stokes I, Q, U, V', Cross-spectra]
  option_attributes:
    dtype: [float, float, complex]
- id: window
  label: Window
  dtype: raw
  options: ["'hann'", "'hamming'", "'blackman'", "'blackmanharris'", "'flattop'",
            "'boxcar'", "('kaiser', 8.6)"]
- id: shift
  label: Shift
  dtype: bool
  options: ['True', 'False']
  hide: ${ 'part' if input.kind == 'complex' else 'all' }
- id: nyquist
  label: Last Bin
  dtype: bool
  options: ['True', 'False']
  option_labels: [Keep, Drop]
  hide: ${ 'part' if input.kind == 'real' else 'all' }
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
  dtype: ${ input.dtype }
  multiplicity: ${ inputs }

outputs:
- domain: stream
  dtype: ${ products.dtype }
  vlen: ${ nfft if input.kind == 'complex' else nfft // 2 + nyquist }
  multiplicity: >-
    ${ inputs * (inputs + 1) // 2 if products == 'cross'
    else 4 if products == 'stokes' else inputs }

asserts:
- ${ 1 <= nfft <= 2**24 }
- ${ 1 <= taps <= 32 and taps * nfft <= 2**27 }
- ${ 1 <= averages < 2**31 }
- ${ 1 <= inputs <= 8 }
- ${ inputs == 2 or products != 'stokes' }
- ${ samp_rate > 0 }
- ${ isinstance(window, str) or window[0] == 'kaiser' or len(window) == taps * nfft }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.spectrometer(
        nfft=${nfft},
        taps=${taps},
        averages=${averages},
        inputs=${inputs},
        products='${products}',
        window=${window},
        samp_rate=${samp_rate},
        shift=${shift},
        nyquist=${nyquist},
        restart_tag=${restart_tag},
        input='${input}',
        device=${device},
        buffer_bytes=${buffer_bytes or None})

documentation: |-
  An integrating polyphase spectrometer, on a GPU or the CPU. Each output vector is a density, the mean over Averages * Channels samples.

  Channels: the size of the transform. Real input gives half as many, and one more.
  Taps a Channel: more give flatter channels with steeper sides.
  Products: Power has a port for each input. Stokes takes two linear feeds, and gives I, Q, U and V. Cross-spectra has a complex port for each pair of inputs: (0,0), (0,1), ... (1,1), ...
  Window: a quoted name or ('kaiser', beta), which tapers a sinc; or the whole filter, as Taps * Channels floats.
  Shift: lowest frequency first, for complex input.
  Last Bin: without it, the vectors of real input buffer better.
  Restart Tag: a tag with this key, such as rx_freq, drops the unfinished average.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size. A source that waits to fill its buffer is late by half of it.

file_format: 1
