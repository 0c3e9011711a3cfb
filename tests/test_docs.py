"""The manual's links lead somewhere, and its script runs."""

import re
from pathlib import Path

import pytest

from surefoot.examples import creatures, grounds

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_scripting_sample_runs():
    rig, _, _ = creatures.biped(), grounds.winding(4), grounds.rough(30)
    (sample,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(sample, {})
    assert rig.animation_data.action.surefoot.made_by == "PLANT"
