"""What several test files share."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def arena(*arguments, expect=0, python=sys.executable, **options):
    """Run the real command in a new process, and check its exit code."""
    command = [str(python), "-m", "incentive_arena", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def compare_json(*arguments, **options):
    return json.loads(arena("compare", *arguments, "--format", "json", **options).stdout)
