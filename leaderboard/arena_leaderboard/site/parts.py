"""What the page loads only when a reader asks for it: other prices, curves and downloads.

A page opened from disk may load a script, but can neither fetch a file nor save one by a link. So
each part is a script that hands its content to the page.
"""

import hashlib
import json
from collections.abc import Mapping

FOLDER = "parts"


def scripts(parts: Mapping[str, object]) -> dict[str, str]:
    return {
        f"{FOLDER}/{name}.js": f"arenaPart({json.dumps([name, content], separators=(',', ':'))});\n"
        for name, content in parts.items()
    }


def edition(scripts: Mapping[str, str]) -> str:
    """Goes into each part's address, so that a browser mixes no cached part with a newer page."""
    return hashlib.sha256("".join(scripts.values()).encode()).hexdigest()[:12]
