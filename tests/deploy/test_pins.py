"""constraints.txt serves every Python and every system that the README names."""

import os
import re
import ssl
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from tests.support.project import PROJECT

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
EXTRAS = {
    "x86_64-manylinux_2_28": "dev",
    "aarch64-manylinux_2_28": "dev",
    "x86_64-apple-darwin": "dev",
    "aarch64-apple-darwin": "dev",
    "x86_64-pc-windows-msvc": "rl",
}


def test_the_readme_names_the_range_and_the_image_uses_its_newest():
    assert f"Python {PYTHONS[0]} to {PYTHONS[-1]}" in (PROJECT / "README.md").read_text()
    image = (PROJECT / "deploy/Dockerfile").read_text()
    assert re.findall(r"^FROM python:([\d.]+)", image, re.MULTILINE) == [PYTHONS[-1]] * 2


def pins():
    lines = (PROJECT / "constraints.txt").read_text().splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def test_no_installed_pin_is_asked_of_a_python_that_it_refuses():
    """pip obeys an upper bound on Python, which uv passes over."""
    for pin in pins():
        for found in metadata.distributions(name=pin.name):
            allowed = SpecifierSet(found.metadata.get("Requires-Python", ""))
            for python in PYTHONS:
                asked = not pin.marker or pin.marker.evaluate({"python_version": python})
                if asked and found.version in pin.specifier:
                    assert f"{python}.99" in allowed, f"{pin} refuses Python {python}"


@pytest.mark.slow
def test_pip_accepts_the_pins_that_are_only_for_the_newest_python(tmp_path):
    oldest, newest = ({"python_version": each} for each in (PYTHONS[0], PYTHONS[-1]))
    marked = (pin for pin in pins() if pin.marker and not pin.marker.evaluate(oldest))
    wanted = [f"{pin.name}{pin.specifier}" for pin in marked if pin.marker.evaluate(newest)]
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
    command += ["--python-version", PYTHONS[-1], "--dest", tmp_path, *wanted]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("python", [PYTHONS[0], PYTHONS[-1]])
@pytest.mark.parametrize("system", EXTRAS)
def test_the_pins_resolve_with_no_compiler(system, python):
    command = [Path(sys.executable).with_name("uv"), "pip", "compile", "pyproject.toml", "--quiet"]
    command += ["--extra", EXTRAS[system], "--constraint", "constraints.txt"]
    command += ["--python", sys.executable, "--python-version", python, "--python-platform", system]
    # RLCard is pure Python, and has no wheel.
    command += ["--only-binary", ":all:", "--no-binary", "rlcard"]
    # uv would trust only the authorities that it was built with.
    trust = {"SSL_CERT_FILE": file} if (file := ssl.get_default_verify_paths().cafile) else {}
    done = subprocess.run(
        command, cwd=PROJECT, env=os.environ | trust, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
