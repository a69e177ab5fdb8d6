"""How numbers are written in text. Most of these functions return a DuckDB expression."""

import re

#: What programs write in place of a value. Na, for sodium, is not among them.
NO_VALUE = frozenset({"nan", "NaN", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", r"\N"})

#: The start of a geometry in well-known text.
WKT = re.compile(
    r"\s*(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)\s*Z?M?\s*(\(|EMPTY)",
    re.IGNORECASE,
)

# What a spreadsheet writes for a formula that failed, in any language: #VALUE!, #NAME?, #NV.
_FORMULA_ERROR = re.compile(r"#[^\sa-z]+[!?]|#N/?[ADV]")

_NUMBER = re.compile(
    r"\s*[-+\u2212]?(?=[.,]?\d)(\d*|\d{1,3}([\s'.,])\d{3}(\2\d{3})*)(\.\d*|,\d+)?(e[-+]?\d+)?\s*",
    re.IGNORECASE,
)


def looks_like_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_value(text: str) -> bool:
    """Whether the text is a number or a geometry, or what a program writes in place of one."""
    word = text.strip()
    if looks_like_number(text) or word in NO_VALUE or _FORMULA_ERROR.fullmatch(word):
        return True
    return word.lstrip("-+").lower() == "inf" or bool(WKT.match(text))


def untrimmed(column: int) -> str:
    """The cell as text. It is never NULL."""
    return f"coalesce(c{column}::VARCHAR, '')"


def trimmed(column: int) -> str:
    """The cell without the spaces around it. It is never NULL."""
    text, spaces = untrimmed(column), " \t\u00a0\u202f"
    # DuckDB looks for these characters several times faster than it trims them.
    has_spaces = f"regexp_matches({text}, '^[{spaces}]|[{spaces}]$')"
    return f"if({has_spaces}, trim({text}, '{spaces}'), {text})"


def is_blank(column: int) -> str:
    """Whether the cell has no digit, as NA and a dash have none, or is the error #DIV/0!."""
    return rf"regexp_full_match({trimmed(column)}, '\PN*|#\D.*')"


def plain(cell: str, mark: str) -> str:
    """The cell as a float, or NULL unless it is a bare number with this decimal mark."""
    if mark == ",":
        cell = f"if(contains({cell}, '.'), NULL, replace({cell}, ',', '.'))"
    return f"TRY_CAST({cell} AS DOUBLE)"


def written(text: str, mark: str, mark_is_certain: bool) -> str:
    """A slower `plain` that also reads a typeset minus, and marks between thousands."""
    other = "," if mark == "." else "."
    text = f"replace({text}, '\u2212', '-')"
    between = f"[{other} ''\u00a0\u202f]"
    grouped = rf"[-+]?[1-9]\d?\d?({between}\d{{3}})+([{mark}]\d*)?"
    doubtful = "" if mark_is_certain else rf"[-+]?\d+[{other}]\d+"
    bare = (
        f"CASE WHEN regexp_full_match({text}, '{doubtful}') THEN NULL "
        f"WHEN regexp_full_match({text}, '{grouped}') "
        f"THEN regexp_replace({text}, '{between}', '', 'g') "
        f"WHEN NOT contains({text}, '{other}') THEN {text} END"
    )
    return f"TRY_CAST(replace({bare}, ',', '.') AS DOUBLE)"


def whole(text: str, kind: str) -> str:
    """The text as an integer of this type, or NULL. A bare cast would round 1.5."""
    return rf"TRY_CAST(if(regexp_full_match({text}, '[-+]?\d+'), {text}, NULL) AS {kind})"


def has_fraction(cell: str, mark: str) -> str:
    fraction = rf"'^[^{mark}]*[{mark}]\d+([eE][-+]?\d+)?\s*$'"
    return f"contains({cell}, '{mark}') AND regexp_matches({cell}, {fraction})"


def may_be_thousands(text: str, mark: str) -> str:
    return rf"regexp_full_match({text}, '[^\d]?[1-9]\d?\d?[{mark}]\d{{3}}')"


def conversions(column: int, mark: str) -> list[tuple[str, str]]:
    """Conversions to a number, each with the condition under which a cell would lose something.

    Codes such as 007, +44 and 1E5 lose under all of them, and so do more digits than float64 keeps.
    """
    text = trimmed(column)
    # Most cells pass as they stand, so only the others are trimmed and tested again.
    return [
        (number, f"if({exact_as_it_stands}, false, {text} <> '' AND NOT {exact})")
        for (number, exact), (_, exact_as_it_stands) in zip(
            _as_numbers(text, mark), _as_numbers(untrimmed(column), mark), strict=True
        )
    ]


def _as_numbers(text: str, mark: str) -> list[tuple[str, str]]:
    """The text as each type of number, with the condition under which that is exact."""
    integers = [f"TRY_CAST({text} AS {kind})" for kind in ("BIGINT", "UBIGINT")]
    number = plain(text, mark)
    decimal = rf"-?(0|[1-9]\d*)([{mark}]\d+)?([eE][-+]\d\d?)?"
    digits = rf"length(trim(regexp_replace({text}, '[eE].*|\D', '', 'g'), '0'))"
    # Unlike OR, CASE is sure to skip the slower tests once one has passed.
    fits = (
        f"CASE WHEN length({text}) <= 15 THEN true "
        f"WHEN {number}::VARCHAR = replace({text}, ',', '.') THEN true ELSE {digits} <= 15 END"
    )
    return [
        *((value, f"({value}::VARCHAR IS NOT DISTINCT FROM {text})") for value in integers),
        (number, f"(regexp_full_match({text}, '{decimal}') AND {fits})"),
    ]
