"""What one sandbox may use."""

from dataclasses import dataclass

from unoarena._core.uploads.archive import DEFAULT_LIMIT, LARGEST


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes."""

    memory: int = 512 << 20
    """For all its processes together."""
    processes: int = 64
    """Threads count too, and gRPC does not start with many fewer."""
    open_files: int = 256
    """For each process."""
    disk: int = 64 << 20
    files: int = 10_000
    """In /tmp, where an empty file takes no disk but does take the kernel's memory."""
    output: int = 1 << 20
    output_burst: int = 256 << 10
    output_rate: int = 16 << 10
    """Each second, once the burst is spent."""
    connections: int = 4
    upload: int = DEFAULT_LIMIT


BUILD_LIMITS = Limits(
    memory=1 << 30,
    processes=256,
    open_files=1024,
    disk=512 << 20,
    files=50_000,
    output=64 << 10,
    output_burst=64 << 10,
    upload=LARGEST,
)
