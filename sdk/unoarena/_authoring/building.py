"""Building a program on its author's machine, from the files that an upload would have."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from unoarena._authoring.cache import cached
from unoarena._core.programs.config import ProgramConfig
from unoarena._core.programs.languages import LANGUAGES
from unoarena._core.programs.process import describe_exit, locate
from unoarena._core.uploads import archive
from unoarena.errors import BotLoadError

_MOST_LINES_SHOWN = 60


def build(name: str, source: Path, inner: str, config: ProgramConfig) -> Path:
    """The folder to run it in. `source` is the top of the upload, and `inner` holds bot.toml."""
    folder = source / inner
    tool = _installed((config.build or config.run)[0], folder, config)
    if not config.build:
        return folder

    def fill(draft: Path) -> None:
        for path, file in archive.source_files(source, confined=False).items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, draft / path)
            (draft / path).chmod(0o755)
        _compile(name, draft / inner, config)

    compiler = os.stat(tool).st_mtime if tool and "/" not in config.build[0] else 0
    key = f"{archive.source_digest(source)} {config.build} {compiler}"
    return cached(hashlib.sha256(key.encode()).hexdigest(), fill) / inner


def _installed(word: str, folder: Path, config: ProgramConfig) -> str | None:
    if (tool := locate(word, folder)) or "/" in word:
        return tool
    language = LANGUAGES.get(config.language)
    what = f"{language.title}'s toolchain" if language and word in language.tools else "it"
    raise BotLoadError(
        f"This bot needs {word}, which is not on this machine's PATH. Install {what}, or name "
        "another command in bot.toml. `unoarena submit` works without it."
    )


def _compile(name: str, folder: Path, config: ProgramConfig) -> None:
    word, *arguments = config.build
    shown = shlex.join(config.build)
    print(f"Building {name}: {shown[:200]}", file=sys.stderr, flush=True)
    try:
        done = subprocess.run(
            [locate(word, folder) or word, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise BotLoadError(
            f"Cannot run {word}: {error.strerror}. Check `build` in bot.toml."
        ) from None
    said = done.stdout.strip().splitlines()
    if len(said) > _MOST_LINES_SHOWN:
        said[_MOST_LINES_SHOWN:] = [f"… and {len(said) - _MOST_LINES_SHOWN:,} more lines."]
    if done.returncode:
        ending = f"The build of {name} failed: {word} {describe_exit(done.returncode)}."
        raise BotLoadError("\n".join([ending, *said]))
    if said:
        print("\n".join(said), file=sys.stderr)
