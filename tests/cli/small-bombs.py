"""Write archives under 1 MB that would take gigabytes to read, into the folder that is given."""

import io
import json
import lzma
import struct
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

MIB = 1 << 20
folder, write_fatbin = Path(sys.argv[1]), sys.argv[2]


def fatbin(words):
    return subprocess.run([write_fatbin, words], capture_output=True, check=True).stdout


def pack(name, command, pieces):
    with (folder / name).open("wb") as out:
        child = subprocess.Popen(command.split(), stdin=subprocess.PIPE, stdout=out)
        for piece in pieces:
            child.stdin.write(piece)
        child.stdin.close()
        assert child.wait() == 0


def tar(members, times=1):
    for name, data in members:
        info = tarfile.TarInfo(name)
        info.size = len(data)
        member = info.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % 512)
        yield from [member] * times
    yield bytes(1024)


def cpio_header(name_size, links=1, inode=1):
    fields = (inode, 0o100644, 0, 0, links, 0, 0, 0, 0, 0, 0, name_size, 0)
    return b"070701" + b"".join(b"%08x" % field for field in fields)


def zeros(mebibytes):
    return [bytes(MIB)] * mebibytes


def layer(members):
    """As "docker save" keeps it."""
    manifest = json.dumps([{"Layers": ["a/layer.tar"]}]).encode()
    return tar([("manifest.json", manifest), ("a/layer.tar", b"".join(members))])


ZSTD = "zstd -q -3 --long=27"
small = fatbin("sm_80")

pack("window.tar.zst", "zstd -q -1 --long=31", tar([("a.fatbin", small)]))
for kind in ("xz", "lzma"):
    settings = f"--lzma{2 if kind == 'xz' else 1}=preset=0,dict=192MiB,lc=3,lp=0,pb=2"
    pack(f"window.tar.{kind}", f"xz --format={kind} {settings}", tar([("a.fatbin", small)]))

with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_LZMA) as archive:
    archive.writestr("a.fatbin", small)
data = bytearray(buffer.getvalue())
struct.pack_into("<I", data, 30 + len("a.fatbin") + 5, 2048 * MIB)
(folder / "window.zip").write_bytes(data)
(folder / "window-cut.zip").write_bytes(data[: data.index(b"PK\1\2")])

inner = b"".join(tar([("a.fatbin", small)]))
for depth in range(3):
    pack("windows.tar.zst", ZSTD, [inner])
    inner = b"".join(tar([(f"{depth}.tar.zst", (folder / "windows.tar.zst").read_bytes())]))

name = [cpio_header(0xFFFFFFF0), *zeros(48)]
pack("name.cpio.zst", ZSTD, [*name, *zeros(1024)])
pack("name.cpio.bz2", "bzip2", name)
pack("name.cpio.xz", "xz -0", name)
rpm_header = b"\x8e\xad\xe8\x01" + bytes(12)
lead = b"\xed\xab\xee\xdb\3\0" + bytes(90) + rpm_header * 2
(folder / "name.rpm").write_bytes(lead + lzma.compress(b"".join(name), preset=0))
links = (cpio_header(MIB + 2, 2, inode) + b"n" * MIB + bytes(2) for inode in range(800))
pack("links.cpio.zst", ZSTD, links)

pack("files.tar.zst", ZSTD, tar([("a.fatbin", small)], 900_000))
pack("images.tar.zst", ZSTD, tar([("a.fatbin", fatbin("zstd sm_80") * 50_000)], 100))
pack("names.tar.zst", ZSTD, layer(tar([("n" * 4000, b"")], 60_000)))
pack(
    "image.tar.zst",
    ZSTD,
    tar([("a.fatbin", fatbin("padding=1000000 sm_75 | zstd padding=900000000 sm_80"))]),
)
pack("text.tar.zst", ZSTD, tar([("a.ptx", b".version 8.0\n.target sm_80\n" + b" " * 600 * MIB)]))
pack("record.tar.zst", ZSTD, tar([("a-1.dist-info/RECORD", b"a\n" * 100 * MIB)]))
pack("records.tar.zst", ZSTD, tar([("a-1.dist-info/RECORD", b"a\n" * MIB)], 100))
pack("index.tar.zst", ZSTD, tar([("info/index.json", b"[" + b"{}," * 5 * MIB + b"{}]")]))
