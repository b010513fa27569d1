# SPDX-License-Identifier: GPL-3.0-or-later
id: gpudsp_packet_source
label: Packet Source
category: '[GPU DSP]'
flags: [python]

parameters:
- id: address
  label: Address
  dtype: string
  default: udp://127.0.0.1:4991
- id: packets
  label: Packets
  dtype: enum
  options: [vita49, chdr, raw]
  option_labels: [VITA 49 or DIFI, UHD's CHDR, Raw]
- id: expect
  label: Output Type
  dtype: enum
  default: ci16
  options: [cf32, cf64, rf32, rf64, ci16, ri16, ci8, ri8, cu8]
  option_attributes:
    dtype: [complex, fc64, float, f64, sc16, short, sc8, byte, sc8]
- id: convert
  label: Convert to Output Type
  dtype: bool
  options: ['False', 'True']
  hide: ${ 'none' if convert else 'part' }
- id: header_bytes
  label: Header (bytes)
  dtype: int
  default: '0'
  hide: ${ 'none' if packets == 'raw' else 'all' }
- id: counter
  label: Counter
  dtype: raw
  default: None
  hide: ${ 'none' if packets == 'raw' else 'all' }
- id: bus_width
  label: Bus Width
  dtype: int
  default: '64'
  hide: ${ 'none' if packets == 'chdr' else 'all' }
- id: tick_rate
  label: Tick Rate
  dtype: raw
  default: None
  hide: ${ 'part' if packets == 'chdr' else 'all' }
- id: interface
  label: Multicast Interface
  dtype: string
  hide: ${ 'none' if interface else 'part' }
- id: format
  label: Packets' Type
  category: Overrides
  dtype: string
  hide: ${ 'none' if format else 'part' }
- id: rate
  label: Sample Rate
  category: Overrides
  dtype: raw
  default: None
  hide: ${ 'part' if rate is None else 'none' }
- id: freq
  label: Center Frequency
  category: Overrides
  dtype: raw
  default: None
  hide: ${ 'part' if freq is None else 'none' }
- id: stream_id
  label: Stream ID
  category: Overrides
  dtype: raw
  default: None
  hide: ${ 'part' if stream_id is None else 'none' }
- id: repeat  # GRC's templates reserve the word loop
  label: Loop a Capture
  category: Advanced
  dtype: bool
  options: ['False', 'True']
  hide: part
- id: realtime
  label: Capture in Real Time
  category: Advanced
  dtype: bool
  options: ['False', 'True']
  hide: part
- id: buffer_bytes
  label: Ring Size (bytes)
  category: Advanced
  dtype: raw
  default: None
  hide: part

outputs:
- domain: stream
  dtype: ${ expect.dtype }

asserts:
- ${ len(address) > 0 }
- ${ not convert or expect == 'cf32' }
- ${ packets != 'raw' or len(format) > 0 }
- ${ bus_width in (64, 128, 256, 512) }
- ${ buffer_bytes is None or buffer_bytes >= 0 }

templates:
  imports: from gnuradio import gpudsp
  make: |-
    gpudsp.packet_source(
        address=${address},
        packets='${packets}',
        format=${format} or None,
        rate=${rate or None},
        freq=${freq or None},
        stream_id=${stream_id or None},
        header_bytes=${header_bytes if packets == 'raw' else 0},
        counter=(${counter or None if packets == 'raw' else None}),
        bus_width=${bus_width if packets == 'chdr' else 64},
        tick_rate=${tick_rate or None if packets == 'chdr' else None},
        interface=${interface},
        loop=${repeat},
        realtime=${realtime},
        buffer_bytes=${buffer_bytes or None},
        expect='${expect}',
        output='${expect}' if ${convert} else None)

documentation: |-
  Streams the samples of UDP packets. They are put in order, and lost ones become zeros with an rx_gap tag. The stream is tagged with rx_rate, rx_freq and rx_time. Packets carry no authentication.

  Address: udp://HOST:PORT, with the local address or the multicast group to listen on; or the path of a pcap or pcapng capture.
  Output Type: what the packets hold. With Convert, it may be cf32 whatever they hold.
  Packets' Type: such as ci16, ci16_le or ci12. Without it, VITA 49 waits up to 5 s for a context packet.
  Header and Counter: for GNU Radio's UDP Sink with sequence numbers, 8 and (0, 8, 'little').
  Bus Width, Tick Rate: for CHDR, the radio's bus in bits and the clock of its timestamps.
  Multicast Interface: its name or address. By default the routing table chooses.
  Sample Rate, Center Frequency: None takes what the packets say. CHDR and raw packets say neither.
  Stream ID: None keeps to the first stream.

file_format: 1
