"""What one sandbox may use."""

from dataclasses import dataclass

from unoarena._core.archive import DEFAULT_LIMIT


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
