"""The example of a Custom operator works, with the commands that it shows."""

import os
import re
import shutil
import subprocess

from harness.compiler import BUILD_DIR, ROOT


def test_example(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "custom", tmp_path / "custom")
    commands = re.findall(
        r"^ \*   (.*)", (folder / "scale.c").read_text(), re.MULTILINE
    )
    environment = os.environ | {"PATH": f"{BUILD_DIR / 'bin'}:{os.environ['PATH']}"}
    printed = subprocess.check_output(
        ["sh", "-c", " && ".join(commands)], cwd=folder, env=environment, text=True
    )
    assert printed.endswith("\n0.5 -2 1\n3 1 -0.5\n")
