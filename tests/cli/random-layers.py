#!/usr/bin/env python3
"""random-layers.py SEED FATBIN: write 1.tar, 2.tar and so on, which overwrite, delete and link one another's paths."""

import io
import random
import sys
import tarfile
from pathlib import Path

chance = random.Random(int(sys.argv[1]))
container = Path(sys.argv[2]).read_bytes()
copies = 0


def random_path():
    return "/".join(chance.choice("abc") for _ in range(chance.randint(1, 3)))


def add(layer, name, kind=tarfile.REGTYPE, link="", data=b""):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname, entry.size, entry.mode = kind, link, len(data), 0o755
    layer.addfile(entry, io.BytesIO(data))


for number in range(1, chance.randint(3, 5)):
    with tarfile.open(f"{number}.tar", "w") as layer:
        files, folders = [], set()
        for _ in range(chance.randint(3, 9)):
            folder, action = random_path(), chance.random()
            name = f"{folder}/lib{chance.choice('xy')}.so"
            # Tools write each path once to a layer.
            if name in files or name in folders:
                continue
            if action < 0.5:
                # Its size tells each file from every other.
                copies += 1
                add(layer, name, data=container * copies)
                files.append(name)
            elif action < 0.6 and files:
                add(layer, name, tarfile.LNKTYPE, chance.choice(files))
                files.append(name)
            elif action < 0.7:
                add(layer, f"{folder}/.wh..wh..opq")
            elif action < 0.85:
                add(layer, f"{folder}/.wh.{chance.choice(['a', 'b', 'libx.so', 'liby.so'])}")
            elif action < 0.9:
                add(layer, folder, tarfile.DIRTYPE)
            elif number == 1 and not files:
                add(layer, "link", tarfile.SYMTYPE, f"/{folder}")
            elif f"link/lib{number}.so" not in files and number > 1:
                copies += 1
                add(layer, f"link/lib{number}.so", data=container * copies)
                folders.add(f"link/lib{number}.so")
