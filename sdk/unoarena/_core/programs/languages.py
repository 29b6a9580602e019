"""The languages that need only a name in bot.toml: how each is built and run."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

Files = Mapping[str, Callable[[], bytes]]
"""For each relative path, with forward slashes, what reads the file."""

PYTHON = "python"
"""It is no language of programs: its bots are classes, which the SDK imports."""

OTHER = "other"
"""A program's language, if its bot.toml gives only commands."""

_BINARY = "bot.exe" if os.name == "nt" else "bot"
_IS_TEST = re.compile(r"(^|/)tests?[/_]|_test\.|Tests?\.")
_JAVA_MAIN = re.compile(rb"\bvoid[ \t]+main[ \t]*\(")
_JAVA_PACKAGE = re.compile(rb"^[ \t]*package[ \t]+([\w.]+)[ \t]*;", re.MULTILINE)
_JAVA_CLASSES = ".classes"


@dataclass(frozen=True)
class Language:
    name: str
    title: str
    suffixes: tuple[str, ...]
    tools: tuple[str, ...]
    """What must be installed. The first gives the language's version."""
    build: Callable[[list[str], Files], list[str]] | None
    """From the sources' paths, and all the files."""
    run: Callable[[list[str], Files], list[str]]
    flush: str
    """How a program sends its answer on its way."""

    @property
    def makes_binary(self) -> bool:
        return self.run is _binary

    def sources(self, files: Files) -> list[str]:
        """Those beside bot.toml and under src/, tests aside. Java's may be in any folder."""
        return [
            path
            for path in sorted(files)
            if path.endswith(self.suffixes) and not _IS_TEST.search(path)
            if "/" not in path or path.startswith("src/") or self.name == "java"
        ]


def _main_file(sources: list[str]) -> str:
    def rank(path: str) -> tuple[int, int]:
        stems, stem = ["bot", "main", "index"], PurePosixPath(path).stem.lower()
        return stems.index(stem) if stem in stems else len(stems), path.count("/")

    return min(sources, key=rank)


def _main_class(sources: list[str], files: Files) -> str:
    main = _main_file([path for path in sources if _JAVA_MAIN.search(files[path]())] or sources)
    package = _JAVA_PACKAGE.search(files[main]())
    return (f"{package[1].decode()}." if package else "") + PurePosixPath(main).stem


def _class_path(files: Files) -> str:
    """The folders are for a bot's resources."""
    jars = [path for path in sorted(files) if path.startswith("lib/") and path.endswith(".jar")]
    return os.pathsep.join([_JAVA_CLASSES, *jars, ".", "src", "src/main/resources"])


def _go_build(sources: list[str], files: Files) -> list[str]:
    return ["go", "build", "-o", _BINARY, *(["."] if "go.mod" in files else sources)]


def _binary(sources: list[str], files: Files) -> list[str]:
    return [f"./{_BINARY}"]


_ALL = (
    Language(
        *("c", "C", (".c",), ("gcc",)),
        build=lambda sources, _: ["gcc", "-O2", "-o", _BINARY, *sources, "-lm"],
        run=_binary,
        flush="fflush(stdout)",
    ),
    Language(
        *("cpp", "C++", (".cpp", ".cc", ".cxx"), ("g++",)),
        build=lambda sources, _: ["g++", "-O2", "-std=c++20", "-o", _BINARY, *sources],
        run=_binary,
        flush="std::endl",
    ),
    Language(
        *("go", "Go", (".go",), ("go",)),
        build=_go_build,
        run=_binary,
        flush="fmt.Println, or the writer's Flush()",
    ),
    Language(
        *("java", "Java", (".java",), ("javac", "java")),
        build=lambda sources, files: [
            *("javac", "-encoding", "UTF-8", "-cp", _class_path(files), "-d", _JAVA_CLASSES),
            *sources,
        ],
        run=lambda sources, files: ["java", "-cp", _class_path(files), _main_class(sources, files)],
        flush="System.out.flush(), or the writer's flush()",
    ),
    Language(
        *("javascript", "JavaScript", (".js", ".mjs", ".cjs"), ("node",)),
        build=None,
        run=lambda sources, _: ["node", _main_file(sources)],
        flush="console.log",
    ),
    Language(
        *("rust", "Rust", (".rs",), ("rustc", "cc")),
        build=lambda sources, _: [
            *("rustc", "-O", "--edition", "2021", "-C", "strip=debuginfo", "-o", _BINARY),
            _main_file(sources),
        ],
        run=_binary,
        flush="println!, or the writer's flush()",
    ),
)
LANGUAGES = {language.name: language for language in _ALL}
ALIASES = {"c++": "cpp", "golang": "go", "js": "javascript", "node": "javascript"}


def flush_advice(language: str) -> str:
    how = f" ({LANGUAGES[language].flush})" if language in LANGUAGES else ""
    return f"End each answer with a newline, and flush standard output{how}."


def silence_advice(language: str | None) -> str:
    """What to add to a sentence that says that a bot gave no answer. Nothing for a Python class."""
    if language in (None, PYTHON):
        return ""
    return f" It may not flush, or may be in an endless loop. {flush_advice(language or '')}"
