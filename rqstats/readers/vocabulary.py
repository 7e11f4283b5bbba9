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
# A unit's symbol outranks a quantity's name, as in "Raman shift (meV)".
_UNITS = (
    ("cm-1", rf"{_CM}|[(\[/][^)\]]*(?<![a-z])cm(?![a-z])"),
    ("nm", r"(?<![a-z])nm(?![a-z^-])|nanomet"),
    ("meV", r"(?<![a-z])mev(?![a-z])"),
    ("eV", r"(?<![a-z])k?ev(?![a-z])"),
    ("THz", r"(?<![a-z])thz(?![a-z])|terahertz"),
    ("hertz", r"(?<![a-z])[kmg]?hz(?![a-z])|hertz"),
    ("micrometres", r"(?<![a-z])[\u00b5\u03bcu]m(?![a-z])|micro(met|n)"),
    ("angstroms", r"[(\[/ ]\u00e5|angstr"),
    ("pixels", r"[(\[]p(x|ixels?)[)\]]"),
    (
        "a unit that is no wavenumber",
        r"[(\[](m?s|sec|min|deg\w*|\u00b0|ppm|mm|[nm]?m\^?-1|1/[nm]?m|k(j|cal)/mol)[)\]]"
        r"|m/z|^time\b",
    ),
    ("cm-1", r"shift|wave[ _.]?n|^wave$|^wn$"),
    ("wavelength", r"wave[ _.]?length|^wl$"),
    ("pixels", r"pixel|channel"),
)
# The intensity column of a known layout: B&W Tek's and its like, then Wasatch's and Neegala's.
DARK_SUBTRACTED = r"dark[ _]?subtracted( #\d+)?"
PROCESSED = r"processed([ _]data)?"
INTENSITY = rf"(raman )?(intensity|intensities|counts?|signal|value|spc|y){_ASIDE}"
# Columns like these are views of one spectrum, not several spectra.
QUANTITY = (
    rf"{INTENSITY}|(raw|dark|reference|processed|corrected|baseline|background|smoothed|fit"
    rf"|normali[sz]ed|sd|std|error|residual)([ _](data|intensity|counts|signal|corrected))?{_ASIDE}"
)
ID = r"spectrum[ _.]?(id|name)?|id|name"
UNIT = rf"[(\[]?({_CM}|nm|pixels?|m?ev|[tg]hz|[\u00b5\u03bcu]m|a\.u\.?|arb\.? ?units?|-)[)\]]?"
_SUMMARY = re.compile(
    r"(?<![a-z])(mean|average|avg|median|sum|total|mittelwert|moyenne|r?sd|std?[ ._]?dev[a-z]*|std"
    r"|standard[ ._]?(dev|err)[a-z]*|std?[ ._]?err[a-z]*|stabw|sem|variance)s?(?![a-z])"
    r"|^(min|max|se)$",
    re.IGNORECASE,
)
NO_VALUE = r"nan|-?inf|n/a|(div/0|value|ref|num|name)[!?]"
_STATED_UNIT = re.compile(
    r"(?:x.?axis.?(?:units?|mode)|axisunit\[1\]|\bx.?(?:units?|datakind))\W+(.+)", re.IGNORECASE
)
_CENTRE = re.compile(r"(?:cent\w+ )?wavelength \(nm\)\W+(\d+)", re.IGNORECASE)


def means(pattern: str, heading: str) -> bool:
    """Whether the whole heading matches, whatever its letter case and spacing."""
    return bool(re.fullmatch(pattern, " ".join(heading.lstrip("#").split()), re.IGNORECASE))


def axis_rank(heading: str) -> int | None:
    """Lower for a better axis; None for a column that is no axis."""
    ranks = (rank for rank, name in enumerate(_AXES) if means(f"({name}){_ASIDE}", heading))
    return next(ranks, None)


def unit_in(text: str) -> str | None:
    """The unit that a heading names or implies."""
    return next((unit for unit, word in _UNITS if re.search(word, text, re.IGNORECASE)), None)


def stated_unit(lines: list[str], low: float, high: float) -> str | None:
    """The axis's unit, from a file's header or footer."""
    # Andor states only a centre, which shows an axis in nm.
    for match in filter(None, map(_STATED_UNIT.search, lines)):
        return unit_in(match[1].strip())
    centres = (float(match[1]) for match in filter(None, map(_CENTRE.match, lines)))
    in_nm = (
        abs(centre - (low + high) / 2) <= 1 + (high - low) / 10 < centre / 8 for centre in centres
    )
    return "wavelength" if any(in_nm) else None


def summary_word(heading: str) -> str | None:
    """The word in a heading that names a mean, an SD or the like, if there is one."""
    match = _SUMMARY.search(heading.strip())
    return match[0].lower() if match else None
