"""Runs each cmocka program."""
import subprocess
from pathlib import Path

import pytest
from support.daemon import BUILD


@pytest.mark.parametrize("name", sorted(file.stem for file in Path(__file__).parent.glob("*.c")))
def test_unit(name):
    done = subprocess.run([BUILD / "tests/unit" / name], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
