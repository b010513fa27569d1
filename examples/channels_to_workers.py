# SPDX-License-Identifier: GPL-3.0-or-later
"""Channelizes the synthetic band, and sends each FM station to a worker over ZeroMQ.

With no arguments the workers are processes on this machine, reached over loopback. With
--listen ADDRESS, it prints a command to run for each worker, on any machine. The link
has no authentication or encryption, so listen on a trusted network only.

No sample is lost. PUSH waits for a late or slow worker, where PUB would drop samples.
Each channel has a socket of its own, as PUSH deals its messages out among its peers.
And the sender stays until the workers are done, as closing drops what is still queued.
"""

import argparse
import subprocess
import sys
import time
from typing import Any

from gnuradio import blocks, gr

try:
    from gnuradio import zeromq
except ImportError as error:
    sys.exit(f"channels_to_workers needs gr-zeromq and python3-zmq ({error})")

QUEUED_MESSAGES = 16  # bounds the memory that a slow worker costs


def work(address: str, samples: int, path: str) -> None:
    """A worker needs only GNU Radio. Put a demodulator in place of the file."""
    source = zeromq.pull_source(gr.sizeof_gr_complex, 1, address, hwm=QUEUED_MESSAGES)
    sink = blocks.file_sink(gr.sizeof_gr_complex, path)
    flowgraph = gr.top_block()
    flowgraph.connect(source, sink)
    flowgraph.start()
    # ZeroMQ does not mark the end of a stream, so the worker is told its length.
    # blocks.head would not do: it ends only when one more sample comes.
    while sink.nitems_read(0) < samples:
        time.sleep(0.05)
    flowgraph.stop()
    flowgraph.wait()
    sink.close()
    print(f"{path}: {samples} samples from {address}")


def send(host: str, start_workers: bool) -> None:
    """Run the channelizer, with one socket for each of its ports."""
    from gnuradio import gpudsp
    from gnuradio.gpudsp.sources import ReaderSource, open_reader, synthetic

    band = open_reader("demo")
    source = ReaderSource(band.read_into, gr.sizeof_gr_complex)
    channelizer = gpudsp.channelizer(
        channels=synthetic.CHANNELS,
        channel_map=[station.channel for station in synthetic.STATIONS],
        output="streams",
    )
    flowgraph = gr.top_block()
    flowgraph.connect(source, channelizer)
    samples = str(band.samples // channelizer.decimation())
    jobs = []
    for port, channel in enumerate(channelizer.channel_map()):
        any_port = f"tcp://{host}:*"
        sink = zeromq.push_sink(gr.sizeof_gr_complex, 1, any_port, hwm=QUEUED_MESSAGES)
        flowgraph.connect((channelizer, port), sink)
        jobs.append(["--work", sink.last_endpoint(), samples, f"channel_{channel}.cf32"])

    flowgraph.start()
    try:
        if start_workers:
            run_workers(jobs, channelizer)
        else:
            for job in jobs:
                print("python3 channels_to_workers.py", *job)
            input("Run each of these, and press Enter when all have ended.\n")
    finally:
        flowgraph.stop()
        flowgraph.wait()
    if channelizer.error():
        sys.exit(channelizer.error())


def run_workers(jobs: list[list[str]], channelizer: Any) -> None:
    """Wait for a process for each job. One failure would stall the rest, so end them."""
    workers = [subprocess.Popen([sys.executable, __file__, *job]) for job in jobs]
    try:
        while not channelizer.error():
            statuses = [worker.poll() for worker in workers]
            if any(statuses):
                sys.exit("a worker failed")
            if None not in statuses:
                break
            time.sleep(0.1)
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    role = parser.add_mutually_exclusive_group()
    role.add_argument("--listen", metavar="ADDRESS", help="this machine's IP address")
    role.add_argument(
        "--work", nargs=3, metavar=("ENDPOINT", "SAMPLES", "FILE"), help="be a worker"
    )
    args = parser.parse_args()
    if args.work:
        address, samples, path = args.work
        work(address, int(samples), path)
    else:
        send(args.listen or "127.0.0.1", start_workers=not args.listen)


if __name__ == "__main__":
    main()
