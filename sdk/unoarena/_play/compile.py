"""What runs in a sandbox to compile the simulator: `python -P -m unoarena._play.compile PIPE`.

It writes a zip of the cache to the pipe with that descriptor.
"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from unoarena._core.uploads.archive import zipped


def main(pipe: str) -> None:
    os.environ["UNOARENA_CACHE_DIR"] = cache = tempfile.mkdtemp()
    import_module("unoarena.sim")
    files = [path for path in Path(cache).rglob("*") if path.is_file()]
    with open(int(pipe), "wb") as result:
        result.write(zipped({x.relative_to(cache).as_posix(): x.read_bytes() for x in files}))


if __name__ == "__main__":
    main(*sys.argv[1:])
