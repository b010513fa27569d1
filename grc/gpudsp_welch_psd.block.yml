# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_welch_psd
label: Welch PSD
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
- id: nperseg
  label: Segment Length
  dtype: int
  default: '1024'
- id: noverlap
  label: Overlap
  dtype: raw
  default: None
  hide: ${ 'part' if noverlap is None else 'none' }
- id: nfft
  label: FFT Size
  dtype: raw
  default: None
  hide: ${ 'part' if nfft is None else 'none' }
- id: averages
  label: Averages
  dtype: int
  default: '16'
- id: window
  label: Window
  dtype: raw
  options: ["'hann'", "'hamming'", "'blackman'", "'blackmanharris'", "'flattop'",
            "'boxcar'", "('kaiser', 8.6)"]
- id: scaling
  label: Scaling
  dtype: string
  options: [density, spectrum, none]
- id: db
  label: In dB
  dtype: bool
  options: ['False', 'True']
- id: detectors
  label: Detectors
  dtype: string
  options: [mean, max, min, kurtosis, 'mean, max', 'mean, max, min, kurtosis']
- id: detrend
  label: Detrend
  dtype: enum
  options: [None, "'constant'", "'linear'"]
  option_labels: [None, Constant, Linear]
  hide: part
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

outputs:
- domain: stream
  dtype: float
  vlen: >-
    ${ (nfft or nperseg) if input.kind == 'complex'
    else (nfft or nperseg) // 2 + nyquist }
  multiplicity: ${ len(detectors.split(',')) }

asserts:
- ${ 1 <= nperseg <= 2**24 }
- ${ noverlap is None or 0 <= noverlap < nperseg }
- ${ nfft is None or nperseg <= nfft <= 2**24 }
- ${ 1 <= averages < 2**31 }
- ${ averages >= 2 or 'kurtosis' not in detectors }
- ${ samp_rate > 0 }
- ${ isinstance(window, str) or window[0] == 'kaiser' or len(window) == nperseg }
- ${ scaling in ('density', 'spectrum', 'none') }
- ${ set(detectors.replace(' ', '').split(',')) <= {'mean', 'max', 'min', 'kurtosis'} }
- ${ len(set(detectors.replace(' ', '').split(','))) == len(detectors.split(',')) }
- ${ device.lower() in ('auto', 'cpu', 'cuda') or device.lower().removeprefix('cuda:').isdigit() }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.welch_psd(
        nperseg=${nperseg},
        noverlap=${noverlap or None},
        nfft=${nfft or None},
        averages=${averages},
        window=${window},
        scaling=${scaling},
        db=${db},
        samp_rate=${samp_rate},
        detectors=${detectors().replace(' ', '').split(',')},
        detrend=${detrend},
        shift=${shift},
        nyquist=${nyquist},
        restart_tag=${restart_tag},
        input='${input}',
        device=${device},
        buffer_bytes=${buffer_bytes or None})
  callbacks:
  - set_averages(${averages})
  - set_window(${window})
  - set_samp_rate(${samp_rate})
  - set_scaling(${scaling})
  - set_db(${db})

documentation: |-
  Welch's power spectrum, on a GPU or the CPU. Each output vector covers Averages segments.

  Overlap: None is half a segment.
  FFT Size: None is the segment length; more pads with zeros.
  Window: a quoted name, ('kaiser', beta), or one float for each sample of a segment.
  Scaling: density is power per Hz; in spectrum a unit tone reads 1; none is plain |X|^2.
  Detectors: any of mean, max, min and kurtosis, with commas between. Each has a port, in the order given.
  Detrend: subtracts each segment's mean, or its least-squares line, before the window.
  Shift: lowest frequency first, for complex input.
  Last Bin: real input gives FFT Size / 2 + 1 bins. Without the last, the vectors buffer better.
  Restart Tag: a tag with this key, such as rx_freq, drops the unfinished average.
  Device: auto is the variable GPUDSP_DEVICE, else the first GPU, else the CPU.
  Ring Size: None is 32 MiB on a GPU, and 0 keeps GNU Radio's size. A source that waits to fill its buffer is late by half of it.

  Sample Rate, Averages, Window, Scaling and In dB can change while running.

file_format: 1
