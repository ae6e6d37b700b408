"""An installed copy does the main job outside the checkout, with no `dot` on PATH."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support import needs

pytestmark = pytest.mark.slow

MAIN_JOB = """
import shutil, sys
from pathlib import Path
import numpy as np
import xla_explorer as xe
from xla_explorer.ui.lab import FIRST_NOTEBOOK, copy_notebooks

assert xe.__file__.startswith(sys.prefix), xe.__file__
assert shutil.which("dot") is None
c = xe.UserComputation("axpy")
a, x = c.parameter(0, "f32[]", "a"), c.parameter(1, "f32[4]", "x")
a * x + x
widget = xe.explore(c)
assert "multiply" in widget._picture["svg"]
assert "createRenderer(panelModules)" in widget._esm and ".xe-explorer" in widget._css
np.testing.assert_array_equal(xe.run(c, 2.0, np.arange(4)), [0, 3, 6, 9])
assert xe.xla_data.F32 == 11
xe.write(c, "axpy.hlo")
copy_notebooks(Path("notebooks"))
assert Path("notebooks", FIRST_NOTEBOOK).is_file()
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def build_wheel(folder):
    run(
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "-t",
        "wheel",
        "-d",
        folder,
        cwd=needs.REPOSITORY,
    )
    return next(folder.glob("*.whl"))


def git_address(_folder):
    if not (needs.REPOSITORY / ".git").exists() or not shutil.which("git"):
        needs.missing("this is not a git checkout")
    return f"git+{needs.REPOSITORY.as_uri()}"


@pytest.mark.parametrize("requirement", [build_wheel, git_address])
def test_an_installed_copy_does_the_main_job(requirement, tmp_path):
    prefix = tmp_path / "venv"
    venv.create(prefix, symlinks=True)
    python = prefix / "bin" / "python"
    # The dependencies are borrowed from this environment. Its editable install stays out of
    # sight, since .pth files count only in an environment's own folder.
    packages = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *options, requirement(tmp_path), cwd=tmp_path)

    bare = {"cwd": tmp_path, "env": os.environ | {"PATH": str(prefix / "bin"), "PYTHONPATH": ""}}
    run(python, "-c", MAIN_JOB, **bare)
    run(prefix / "bin" / "xla-explorer", "draw", "axpy.hlo", "-o", "axpy.svg", **bare)
    assert "multiply" in (tmp_path / "axpy.svg").read_text()
