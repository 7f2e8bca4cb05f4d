"""Writes traces from runtime-stub/trace-format.md alone, including ones that the recorder never would."""

import base64
import struct
import zlib

START, HELLO, HEAP, RECORDS32, RECORDS64, END = range(6)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def text(words):
    return bytes([len(words.encode())]) + words.encode()


def frame(kind, index, body, boot=7, major=1):
    content = struct.pack("<BHI", major << 4 | kind, boot, index % 2**32) + body
    return content + struct.pack("<I", zlib.crc32(content))


def binary(frames):
    return b"".join(b"\0" + b"".join(bytes([len(run) + 1]) + run for run in f.split(b"\0")) + b"\0" for f in frames)


def lines(frames):
    return b"".join(b"@mct" + base64.b64encode(f) + b"\n" for f in frames)


def hello(kind, index, heaps=0, dropped=0, minor=0, more=b"", **header):
    return frame(kind, index, bytes([minor, 4, heaps]) + varint(dropped) + b"\0\0\0" + more, **header)


def heap(number, base=0, size=0, model="", name="", rounded=False):
    return frame(HEAP, 0, bytes([number, rounded]) + varint(base) + varint(size) + text(model) + text(name))


def note(kind, number=0, words="", type=0):
    return (b"\x0b" + varint(type) if type else b"\x03") + bytes([kind]) + varint(number) + text(words)


def change(address):
    """For a frame's first address."""
    return varint((address >> 2 | address << 62) % 2**64 * 2)


def allocate(address, size, type=0):
    return (b"\x08" + varint(type) if type else b"\0") + change(address) + varint(size)


def allocate_at(site, address, size):
    return b"\x04" + varint(2 * site) + change(address) + varint(size)


def free(address):
    return b"\x01" + change(address)


def run(records, heaps=()):
    """A whole run, with a frame for each record."""
    body = [frame(RECORDS64, index, record) for index, record in enumerate(records)]
    return [hello(START, 0, len(heaps)), *heaps, *body, hello(END, len(records), len(heaps))]


def blocks(*groups):
    """A run that allocates (type, size, count) groups and keeps them."""
    names = sorted({name for name, _, _ in groups if name})
    records = [note(3, words=name, type=i + 1) for i, name in enumerate(names)]
    address = 0x1000
    for name, size, count in groups:
        for _ in range(count):
            records.append(allocate(address, size, names.index(name) + 1 if name else 0))
            address += (size + 11) // 8 * 8
    return binary(run(records))
