# SPDX-License-Identifier: GPL-3.0-or-later
"""The method `process` of every block."""

from ..gpudsp_python import block, process_arrays
from .libraries import Array, Library, library_of
from .ports import Port, ports_of


def process(self: block, *inputs: Array, last: bool = True) -> Array | tuple[Array, ...]:
    """Runs the block on an array for each input, and returns what a flowgraph would give.

    A port is (items,), or (items, length) for vectors, and pairs of integers add an axis
    of 2. Several outputs come as a tuple. NumPy, CuPy and PyTorch each get their own
    arrays back. With last=False, the next call continues the stream.
    """
    in_ports, out_ports = ports_of(self)
    if len(inputs) != len(in_ports):
        raise TypeError(
            f"{self.name()} takes an array for each of its {len(in_ports)} inputs, "
            f"and got {len(inputs)}"
        )
    library = _library_for_all(self, inputs)
    outputs: list[Array] = []

    def allocate(room: int) -> list[object]:
        outputs.extend(_empty_ports(library, out_ports, room))
        return [library.exported(array) for array in outputs]

    with library.selected():
        arrays = [
            _fitted(library, array, port, f"{self.name()}'s input {number}")
            for number, (array, port) in enumerate(zip(inputs, in_ports, strict=True))
        ]
        lengths = {len(array) for array in arrays}
        if len(lengths) > 1:
            raise ValueError(
                f"{self.name()}'s inputs must have one length, and have from "
                f"{min(lengths)} to {max(lengths)} items"
            )
        exported = [library.exported(array) for array in arrays]
        count = process_arrays(
            self, exported, lengths.pop(), allocate, bool(last), library.stream()
        )
    results = tuple(array[:count] for array in outputs)
    return results[0] if len(results) == 1 else results


def _library_for_all(subject: block, inputs: tuple[Array, ...]) -> Library:
    first, *others = map(library_of, inputs)
    for number, other in enumerate(others, 1):
        if str(other) != str(first):
            raise ValueError(f"input 0 is {first}, but input {number} is {other}")
    if first.device not in ("", subject.device()):
        raise ValueError(
            f"the input is {first}, but {subject.name()} is on the device "
            f"{subject.device()}: make it with device='{first.device}', or move the array"
        )
    return first


def _fitted(library: Library, values: object, port: Port, name: str) -> Array:
    array = library.as_array(values)
    dtype, shape = library.dtype_of(array), tuple(array.shape)
    if dtype != port.dtype:
        raise TypeError(f"{name} takes the type {port.dtype}, and the array has {dtype}")
    if not port.takes(shape):
        wanted = port.shape_for("items")
        raise ValueError(f"{name} takes the shape {wanted}, and the array has {shape}")
    return library.contiguous(array, dtype)


def _empty_ports(library: Library, ports: list[Port], items: int) -> list[Array]:
    """Like ports are rows of one array, as an engine then writes straight into them."""
    if len(ports) > 1 and len(set(ports)) == 1:
        return list(library.empty((len(ports), items, *ports[0].shape), ports[0].dtype))
    return [library.empty((items, *port.shape), port.dtype) for port in ports]
