"""Reads and forges `TARGET.code` from its description, with the `zstd` program."""

import subprocess

import xxhash

SIGNATURE = b"memcontract code\0"
MEASUREMENTS, PROGRAM, ENGINE_DATA = 1, 2, 3


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def fields(file):
    body, at, found = file.read_bytes()[len(SIGNATURE) : -8], 0, []
    while at < len(body):
        tag, length, shift = body[at] >> 3, 0, 0
        while True:
            at += 1
            length |= (body[at] & 127) << shift
            shift += 7
            if body[at] < 128:
                break
        found.append((tag, body[at + 1 : at + 1 + length]))
        at += 1 + length
    return found


def write(file, parts):
    body = SIGNATURE + b"".join(bytes([tag << 3 | 2]) + varint(len(part)) + part for tag, part in parts)
    file.write_bytes(body + xxhash.xxh3_64_intdigest(body).to_bytes(8, "little"))


def zstd(data, *flags):
    return subprocess.run(["zstd", "-cq", *flags], input=data, capture_output=True, check=True).stdout


def packed(data):
    return zstd(data, f"--stream-size={len(data)}")


def sections(file, scratch):
    """What every layer unpacks to, as pairs of its field and its bytes."""
    below, found = {}, []
    for tag, part in fields(file):
        if tag < ENGINE_DATA:
            scratch.write_bytes(below.get(tag, b""))
            below[tag] = zstd(part, "-d", "--long=31", *([f"--patch-from={scratch}"] if tag in below else []))
        found.append((tag, below.get(tag, part)))
    return found


def all_bytes(project):
    """Everything that the project's baselines hold, unpacked."""
    scratch = project.folder / "build/layer"
    return b"\n".join(
        b"\n".join(part for _, part in sections(file, scratch)) if file.suffix == ".code" else file.read_bytes()
        for file in sorted(project.folder.glob("baselines/*/*"))
    )
