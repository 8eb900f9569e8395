"""Finds fonts for names in any script, so that no figure shows empty boxes."""

import contextlib
import logging
import warnings
from collections.abc import Iterator

import attrs
from matplotlib import font_manager

_SHIPPED = "DejaVu Sans"


@attrs.frozen
class Lettering:
    families: list[str]
    missing: set[str]
    """The characters that no installed font has."""

    @classmethod
    def of(cls, text: str, *, embedded: bool) -> "Lettering":
        """What it takes to draw `text`. Unless glyphs are embedded, that is up to the reader."""
        if not embedded:
            return cls(["sans-serif"], set())
        families, missing = [_SHIPPED], _lacking(_SHIPPED, set(text))
        installed = {font.name for font in font_manager.fontManager.ttflist}
        # Matplotlib's Last Resort font claims every character, and draws a box for each.
        for family in sorted(name for name in installed if not name.startswith("Last Resort")):
            if missing and (rest := _lacking(family, missing)) != missing:
                families, missing = [*families, family], rest
        return cls(families, missing)

    def spell(self, text: str) -> str:
        return "".join(f"[U+{ord(c):04X}]" if c in self.missing else c for c in text)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hides two remarks that need no action.

    A fallback font often has no bold, and the reader's fonts draw what an SVG's text lacks here.
    """

    def keep(record: logging.LogRecord) -> bool:
        return "font weight" not in record.getMessage()

    log = logging.getLogger(font_manager.__name__)
    log.addFilter(keep)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            yield
    finally:
        log.removeFilter(keep)


def _lacking(family: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=family)))
    return {character for character in characters if not font.get_char_index(ord(character))}
