"""What `.dockerignore` lets into the image is enough to build the whole wheel from."""

import shutil
import subprocess
import sys
import zipfile

from tests.support.project import PROJECT
from unoarena._core.programs.languages import LANGUAGES

PACKAGES = ("unoarena", "unoarena_server", "unoarena_workers", "unoarena_benchmarks")


def copy_the_context(folder):
    """The file leaves out everything, lets some paths back in, and leaves out names within them."""
    lines = (PROJECT / ".dockerignore").read_text().splitlines()
    first, *rules = (line for line in lines if not line.startswith("#"))
    assert first == "*"
    assert all(rule.startswith(("!", "**/")) for rule in rules)
    ignore = shutil.ignore_patterns(*(rule[3:] for rule in rules if rule.startswith("**/")))
    folder.mkdir()
    for path in (path for rule in rules if rule[0] == "!" for path in PROJECT.glob(rule[1:])):
        if path.is_dir():
            shutil.copytree(path, folder / path.relative_to(PROJECT), ignore=ignore)
        else:
            (folder / path.relative_to(PROJECT)).parent.mkdir(exist_ok=True)
            shutil.copy(path, folder / path.relative_to(PROJECT))
    return folder


def files_of_the_wheel(source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    done = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


def test_the_images_wheel_has_every_package_and_every_file_of_a_checkouts(tmp_path):
    context = copy_the_context(tmp_path / "context")
    files = files_of_the_wheel(context, tmp_path / "image")
    assert {f"{package}/__init__.py" for package in PACKAGES} <= files
    assert "unoarena_benchmarks/commands/bench.py" in files
    assert files == files_of_the_wheel(PROJECT, tmp_path / "checkout")
    assert (context / "constraints.txt").is_file()


def test_the_images_languages_are_all_that_there_are_and_each_has_its_packages(tmp_path):
    script = copy_the_context(tmp_path / "context") / "deploy/language-packages.sh"
    image = (PROJECT / "deploy/Dockerfile").read_text()
    assert f'ARG LANGUAGES="{" ".join(LANGUAGES)}"' in image
    said = {
        given: subprocess.run(["sh", script, given], capture_output=True, text=True)
        for given in ("", "c,cobol", *LANGUAGES)
    }
    assert all(said[language].stdout.split() for language in LANGUAGES)
    assert (said[""].returncode, said[""].stdout) == (0, "")
    assert (said["c,cobol"].returncode, "cobol" in said["c,cobol"].stderr) == (1, True)
