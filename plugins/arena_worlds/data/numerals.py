"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import polars as pl

_MARKS = {"point": ".", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}
_SIGN = "^[-+\N{MINUS SIGN}]?"
_LARGEST = 1e100  # so that sums of squares stay finite


class BadCells(Exception):
    """Some cells cannot be read. Only the caller knows where in the file they stand."""

    def __init__(self, wrong: pl.Series, problem: str) -> None:
        self.wrong, self.problem = wrong, problem


def parse_numbers(text: pl.Series, decimal: str, usual: str) -> pl.Series:
    """`decimal` is point, comma or auto; `usual` is the mark that goes with the separator."""
    if decimal == "auto":
        decimal = _decimal_mark(text, usual)
    values = _floats(text, decimal)
    if values.has_nulls() or _holds(text, _OTHER[decimal]):
        text = _ungrouped(text, decimal)
        _refuse(_marked(text, _OTHER[decimal]), f"does not fit a file with a decimal {decimal}")
        values = _floats(text.str.replace("\N{MINUS SIGN}", "-", literal=True), decimal)
    _refuse(values.is_nan().fill_null(True), "is not a number")
    _refuse(values.abs() > _LARGEST, "is too large")
    return values


def _decimal_mark(text: pl.Series, usual: str) -> str:
    rare = _OTHER[usual]
    if not _holds(text, rare):
        return usual
    if mixed := _holds(text, usual):
        for name, mark in _MARKS.items():
            if text.str.contains(rf"\{_MARKS[_OTHER[name]]}\d{{3}}\{mark}\d+$").any():
                return name  # as in 1,234.5
    # The rarer mark needs a number such as 0,5 to show that it does not mark thousands.
    marked = _marked(text, rare)
    if text.filter(marked).str.contains(_grouped(usual)).all():
        _refuse(
            marked,
            f"is ambiguous: set decimal={rare} if the {rare} marks decimals, "
            f"or decimal={usual} if it marks thousands",
        )
        return usual
    if mixed and _marked(text, usual).any():
        _refuse(marked, f"has a decimal {rare}, and other numbers in the file have a {usual}")
    return rare


def _floats(text: pl.Series, decimal: str) -> pl.Series:
    if decimal == "comma":
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _ungrouped(text: pl.Series, decimal: str) -> pl.Series:
    grouped = text.str.contains(_grouped(decimal))
    if not grouped.any():
        return text
    return text.str.replace_all(_thousands(decimal), "").zip_with(grouped, text)


def _thousands(decimal: str) -> str:
    return rf"[\s{_MARKS[_OTHER[decimal]]}]"


def _grouped(decimal: str) -> str:
    """A pattern for thousands set apart by spaces, or by the mark that is not `decimal`."""
    return rf"{_SIGN}[1-9]\d{{0,2}}({_thousands(decimal)}\d{{3}})+(\{_MARKS[decimal]}\d*)?$"


def _holds(text: pl.Series, mark: str) -> bool:
    return text.str.contains(_MARKS[mark], literal=True).any()


def _marked(text: pl.Series, mark: str) -> pl.Series:
    """The cells that look like a number whose last mark is this one."""
    return text.str.contains(rf"{_SIGN}[\d\s.,]*\{_MARKS[mark]}\d*([eE][+-]?\d+)?$")


def _refuse(wrong: pl.Series, problem: str) -> None:
    if wrong.any():
        raise BadCells(wrong, problem)
