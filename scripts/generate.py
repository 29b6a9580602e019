"""Generate the contract's Python code and the JSON Schema of tournament files.

With --check, fail if they are not current.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from unoarena_server.tournaments.file.models import json_schema

ROOT = Path(__file__).resolve().parent.parent
HOMES = {"unoarena": ROOT / "sdk", "unoarena_server": ROOT / "server"}


def generate(folder: str) -> None:
    protos = sorted(str(p.relative_to(ROOT / "proto")) for p in ROOT.glob("proto/**/*.proto"))
    outputs = [f"--{kind}_out={folder}" for kind in ("python", "grpc_python")]
    outputs.append(f"--mypy_out=quiet:{folder}")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *protos],
        cwd=ROOT / "proto",
        env={**os.environ, "PATH": path},
        check=True,
    )
    # The SDK carries it, since organisers often have neither an arena nor pydantic.
    schema = Path(folder, "unoarena", "_cli", "tournament.schema.json")
    schema.parent.mkdir()
    schema.write_text(json.dumps(json_schema(), indent=2) + "\n")


def main() -> None:
    if not find_spec("grpc_tools"):
        sys.exit(
            "The contract's generator, grpcio-tools, installs only on Python 3.11 to 3.14. "
            "Delete .venv, and run make again with one of them, such as PYTHON=python3.14."
        )
    stale = []
    with tempfile.TemporaryDirectory() as folder:
        generate(folder)
        for file in Path(folder).rglob("*.*"):
            relative = file.relative_to(folder)
            target = HOMES[relative.parts[0]] / relative
            if not target.exists() or target.read_bytes() != file.read_bytes():
                stale.append(str(target.relative_to(ROOT)))
                if "--check" not in sys.argv:
                    target.write_bytes(file.read_bytes())
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(stale)}. Run: make generate")


if __name__ == "__main__":
    main()
