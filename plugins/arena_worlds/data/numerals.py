"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import polars as pl

_MARKS = {"point": ".", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}
_LARGEST = 1e100  # so that sums of squares stay finite


class BadCells(Exception):
    """Some cells cannot be read. Only the caller knows where in the file they stand."""

    def __init__(self, wrong: pl.Series, problem: str) -> None:
        self.wrong, self.problem = wrong, problem


def parse_numbers(text: pl.Series, decimal: str, usual: str) -> pl.Series:
    """`decimal` is point, comma or auto; `usual` is the mark that goes with the separator."""
    values = text.cast(pl.Float64, strict=False)
    if values.has_nulls() or (usual if decimal == "auto" else decimal) == "comma":
        # There are usually few spellings, even among millions of ratings.
        spellings = text.unique()
        try:
            values = text.replace_strict(spellings, _localised(spellings, decimal, usual))
        except BadCells as bad:
            wrong = text.is_in(spellings.filter(bad.wrong).implode())
            raise BadCells(wrong, bad.problem) from None
    _refuse(values.is_nan().fill_null(True), "is not a number")
    _refuse(values.abs() > _LARGEST, "is too large")
    return values


def _localised(text: pl.Series, decimal: str, usual: str) -> pl.Series:
    text = text.str.replace("\N{MINUS SIGN}", "-", literal=True)
    if decimal == "auto":
        decimal = _decimal_mark(text, usual)
    mark, thousands = _MARKS[decimal], _MARKS[_OTHER[decimal]]
    grouped = text.str.contains(_grouped(decimal, rf"(\{mark}\d*)?"))
    text = text.str.replace_all(rf"[\s{thousands}]", "").zip_with(grouped, text)
    _refuse(_marked(text, _OTHER[decimal]), f"does not fit a file with a decimal {decimal}")
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _decimal_mark(text: pl.Series, usual: str) -> str:
    for name, mark in _MARKS.items():
        if text.str.contains(rf"^[+-]?\d+(\{_MARKS[_OTHER[name]]}\d{{3}})+\{mark}\d+$").any():
            return name  # as in 1,234.5
    rare = _OTHER[usual]
    if not (marked := _marked(text, rare)).any():
        return usual
    # The rarer mark needs a number such as 0,5 to show that it does not mark thousands.
    if text.filter(marked).str.contains(_grouped(usual, "")).all():
        _refuse(
            marked,
            f"is ambiguous: set decimal={rare} if the {rare} marks decimals, "
            f"or decimal={usual} if it marks thousands",
        )
    if _marked(text, usual).any():
        _refuse(marked, f"has a decimal {rare}, and other numbers in the file have a {usual}")
    return rare


def _marked(text: pl.Series, name: str) -> pl.Series:
    return text.str.contains(rf"^[+-]?[\d\s.,]*\{_MARKS[name]}\d*([eE][+-]?\d+)?$")


def _grouped(decimal: str, fraction: str) -> str:
    """A pattern for thousands set apart by spaces, or by the mark that is not `decimal`."""
    return rf"^[+-]?[1-9]\d{{0,2}}([\s{_MARKS[_OTHER[decimal]]}]\d{{3}})+{fraction}$"


def _refuse(wrong: pl.Series, problem: str) -> None:
    if wrong.any():
        raise BadCells(wrong, problem)
