"""The commands that the README and the guides show print what is shown.

Each page's `console` blocks run in order, in a copy of the repository's examples. A shown line must occur in the
output, whatever its numbers and spacing; `...` stands for any text. A block that follows `<!-- needs: X -->` needs
another framework or other people's files, and is left to the tests of that subject.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
BLOCK = re.compile(r"(<!-- needs: [^\n]*-->\s*)?```console\n(.*?)```", re.DOTALL)
NUMBER = r"-?\d[\d.e+-]*"


def commands(page):
    blocks = [text for needs, text in BLOCK.findall(page.read_text(encoding="utf-8")) if not needs]
    for step in (step for text in blocks for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]):
        command, *shown = step.replace("\\\n", "").splitlines()
        if not command.startswith("pip "):
            yield command, [line for line in shown if line.strip() and not line.startswith("# ")]


def loosely(text):
    return " ".join(re.sub(NUMBER, "0", text).split())


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.stem)
def test_a_page_shows_what_its_commands_print(page, tmp_path):
    for name in ("conf", "examples", "sim2sim_lab/robots", "tests/fixtures"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.py[c]", "__init__.py"))
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, shown in commands(page):
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=env, capture_output=True, text=True)
        printed = done.stdout + done.stderr
        assert shown or done.returncode == 0, f"$ {command}\n{printed}"
        for line in shown:
            pattern = ".*".join(re.escape(loosely(part)) for part in line.split("..."))
            assert re.search(pattern, loosely(printed)), f"$ {command}\n{printed}\nlacks: {line}"
