"""What instruments call their columns and units. A new layout is mostly a new word here."""

import re

_CM = r"(rel\.? ?)?(1/cm|cm ?[\^_.]?[({]?[-\u2212\u207b.]?[1\u00b9][)}]?)"
_ASIDE = r"([ _]*(#|[(\[].*[)\]]|[/,]? ?(in )?" + _CM + r"|/? ?nm))?\.*"

# Whole headings of axis columns, the preferred first: B&W Tek's "Wavenumber" is absolute.
_AXES = (
    r"(raman[ _.]?)?shifts?",
    rf"wave[ _.]?numbers?|wave|wn|{_CM}",
    r"wave[ _.]?lengths?|wl|nm",
    r"pixels?|channels?",
)
_UNITS = (
    ("cm-1", rf"{_CM}|shift|wave[ _.]?n|^wave$|^wn$"),
    ("nm", r"(?<![a-z])nm\b|nanomet|wave[ _.]?length|^wl$"),
    ("pixel", r"pixel|channel"),
    ("eV", r"\bm?ev\b"),
    ("micrometres", r"^[\u00b5\u03bcu]m$|micromet"),
)
# The default intensity column of a known layout: B&W Tek's, then Wasatch's.
DEFAULT_INTENSITIES = (r"dark ?subtracted( #\d+)?", r"processed")
INTENSITY = rf"(raman )?(intensity|intensities|counts?|signal|value|spc|y){_ASIDE}"
# Columns like these are views of one spectrum, not several spectra.
QUANTITY = (
    rf"{INTENSITY}|(raw|dark|reference|processed|corrected|baseline|background|smoothed|fit"
    rf"|normali[sz]ed|sd|std|error|residual)([ _](data|intensity|counts|signal|corrected))?{_ASIDE}"
)
ID = r"spectrum[ _.]?(id|name)?|id|name"
SUMMARY = r"(grand )?totals?:?|sum|mean|average"
UNIT = rf"[(\[]?({_CM}|nm|pixels?|m?ev|a\.u\.?|arb\.? ?units?|-)[)\]]?"
NO_VALUE = r"nan|-?inf|n/a|(div/0|value|ref|num|name)[!?]"
_STATED_UNIT = re.compile(r"(?:x.?axis.?(?:unit|mode)|axisunit\[1\]|\bx.?units?)\W+(.+)", re.I)


def means(pattern: str, heading: str) -> bool:
    return bool(re.fullmatch(pattern, " ".join(heading.lstrip("#").split()), re.IGNORECASE))


def axis_rank(heading: str) -> int | None:
    """Lower for a better axis; None for a column that is no axis."""
    ranks = (rank for rank, name in enumerate(_AXES) if means(f"({name}){_ASIDE}", heading))
    return next(ranks, None)


def unit_in(text: str) -> str | None:
    return next((unit for unit, word in _UNITS if re.search(word, text, re.IGNORECASE)), None)


def stated_unit(header_lines: list[str]) -> str | None:
    found = (_STATED_UNIT.search(line) for line in header_lines)
    return next((unit_in(match[1].strip()) for match in found if match), None)
