"""The examples in docs/guides/step-a-batch.md run as they are written."""

import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/guides/step-a-batch.md"


def test_the_examples_run_in_order():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
    names["pool"].close()
