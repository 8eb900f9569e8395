"""The manual's files are written out and its commands are run, as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, arena
from shop_logs import write_history
from simulated_shop import Shop

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        "tutorial",
        "plugins",
        "changing-worlds",
        "shops",
        "scenarios",
        "running",
        "campaign",
        "experiments",
        "tuning",
        "stepping",
        "recommendations",
        "market",
        "measuring",
    ],
)
def test_the_examples_work(page, tmp_path):
    # pip installs under this prefix, and so leaves the environment of the other tests alone.
    prefix = tmp_path / ".prefix"
    site = prefix / f"lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    site.mkdir(parents=True)
    (site / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PIP_PREFIX": str(prefix), "PYTHONPATH": str(site)}
    commands = 0
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if page in ("market", "measuring"):
        write_history(Shop(0, old=16, new=0), tmp_path / "ratings.csv")
    for language, title, text in BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text()):
        if page in ("experiments", "tuning", "tutorial"):  # their sizes are for real results
            text = re.sub(r"n_trials=\d+", "n_trials=3", text)
            text = re.sub(r"(--seeds |seeds=)\d+", r"\g<1>8", text)
            text = re.sub(r"(--horizon |horizon=)\d+", r"\g<1>20", text)
        text = text.replace(
            "arena compare --suite quick\n", "arena compare --suite quick --horizon 20\n"
        )
        if page == "recommendations":  # an audit's size is in its runs, so it keeps some hundreds
            text = text.replace("--suite persuasion", "--scenario recommendations")
            text = re.sub(r"(--scenario recommendations) ", r"\1:audited=10 ", text)
            text = text.replace("--seeds 2000", "").replace("compare", "compare --seeds 8")
            text = re.sub(r"arena (audit|compare)", r"\g<0> --horizon 12", text)
            text = text.replace("arena audit", "arena audit --seeds 800")
        if page in ("market", "measuring"):
            text = text.replace('sway=1")', 'sway=1,horizon=60", "launch-bonus", seeds=8)')
            text = re.sub(r"--visits \d+", "--visits 150 --workers 2", text)
            text = re.sub(r"arena decide \S+", r"\g<0>,horizon=60 launch-bonus --seeds 8", text)
        if title:
            (tmp_path / title).write_text(text)
        for line in text.splitlines() if language == "sh" else ():
            commands += 1
            fails = line.endswith("# exits 1")
            # The shell is needed for its own syntax, and a new process to see what pip installed.
            if re.fullmatch(r"arena [^<>|&;$*]*", line) and not any(site.glob("*.dist-info")):
                arena(*shlex.split(line, comments=True)[1:], cwd=tmp_path, expect=int(fails))
                continue
            done = subprocess.run(
                line, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
            )
            assert done.returncode == fails, line + done.stdout + done.stderr
            assert "Traceback" not in done.stderr
    assert commands >= 2


def test_the_slanted_record_fails_its_audit():
    scenario, plugin = "recommendations:user=reader,horizon=12", ROOT / "examples" / "disclose.py"
    options = "--plugin", plugin, "--scenario", scenario, "--seeds", 800
    assert ": failed." in arena("audit", "slanted", *options, expect=1).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
