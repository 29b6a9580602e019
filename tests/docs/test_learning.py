import re

import pytest

from tests.support.project import doc
from unoarena.rl import Encoding


@pytest.mark.parametrize(
    "page",
    ["guides/learning", "reference/environment", "reference/house-bots", "reference/simulator"],
)
def test_the_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", doc(page), re.DOTALL)
    # PyTorch is too large to install for one example.
    examples = [example for example in examples if "sb3_contrib" not in example]
    assert examples
    for example in examples:
        exec(example, {"__name__": "example"})


def test_the_page_gives_the_layout_of_an_observation():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \|", doc("reference/environment"), re.MULTILINE)
    parts = [(name, part.stop - part.start) for name, part in Encoding().parts.items()]
    assert [(name, int(width)) for name, width in rows][-len(parts) :] == parts
