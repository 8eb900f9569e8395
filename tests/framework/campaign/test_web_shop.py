"""The example shop, with real processes and real requests."""

import json
import subprocess
import sys

from helpers import ROOT


def test_the_shops_discounts_are_the_campaigns_payments(tmp_path):
    shop = [sys.executable, ROOT / "examples" / "web_shop.py", tmp_path / "launch.db"]
    printed = subprocess.check_output([*shop, "--workers=2", "--visits=40"], text=True)
    summary = json.loads(printed)
    assert 0 < summary["discounts"] == summary["spent"] <= summary["budget"]
    assert 0 < summary["rated"] < summary["bought"] < summary["offers"] == 40
