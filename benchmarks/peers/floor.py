"""The least that any builder must do: read the source, and write as many bytes. floor.py SOURCE OUT BYTES"""

import sys
from pathlib import Path

import pyogrio

FILE_BYTES = 1 << 20  # about one tile

source, out, size = sys.argv[1:]
pyogrio.read_arrow(source)
block = bytes(range(256)) * (FILE_BYTES // 256)
for number in range(int(size) // FILE_BYTES):
    Path(out, f"{number}.bin").write_bytes(block)
