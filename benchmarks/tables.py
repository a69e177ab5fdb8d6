"""Markdown tables, and the figures in their cells."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as soon as `rows` yields it, so that a long run shows its progress."""
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in rows:
        _print_row(row)
    print()


def figure(value: float) -> str:
    """Three significant digits, or the whole number if it has more."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def milliseconds(seconds: float) -> str:
    return figure(seconds * 1000)


def ratio(numerator: float, denominator: float) -> str:
    return f"{figure(numerator / denominator)}x"


def _print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
