"""Replace equal rows by one weighted row, since no split of space can separate them."""

from typing import NamedTuple

import numpy as np

from dbscan._dask.arrays import Floats, Integers, Mask, Rows


class Duplicates(NamedTuple):
    """The offsets of rows, and of the first equal row of each, whose label it takes."""

    copies: Integers
    originals: Integers


def deduplicate(rows: Rows, isolated: Mask) -> tuple[Rows, Duplicates]:
    """Keep the first of each set of equal rows, with their total weight. Isolated rows all stay."""
    order = np.lexsort(rows.points.T)
    is_first = isolated[order]
    is_first[:1] = True
    for column in rows.points.take(order, axis=0).T:
        is_first[1:] |= column[1:] != column[:-1]
    starts = np.flatnonzero(is_first)
    firsts, sizes = order[starts], np.diff(starts, append=len(order))
    duplicates = Duplicates(rows.offsets[order], rows.offsets[firsts].repeat(sizes))

    # The engine sums weights exactly. A total that does not fit in one float is therefore sent as
    # several rows, one for each term, and only the first of them counts towards a cluster's size.
    if rows.weights is None:
        terms = sizes[:, None].astype(np.float64)
    else:
        terms = _exact_sums(rows.weights[order], starts, sizes)
    needed = terms != 0
    needed[:, 0] = True
    by_row = np.argsort(firsts)
    sets, term = np.nonzero(needed[by_row])
    sets = by_row[sets]
    kept = firsts[sets]
    weights, sizes = terms[sets, term], np.where(term == 0, sizes[sets], 0)
    return Rows(rows.offsets[kept], rows.points[kept], rows.roles[kept], weights, sizes), duplicates


def _exact_sums(values: Floats, starts: Integers, sizes: Integers) -> Floats:
    """For each run of `values`, a row of floats whose exact sum is the run's."""
    # Each round takes the leading bits of every value, as a multiple of one unit for the run.
    # They are so few that every partial sum is a multiple of the unit below 2^53, and so exact.
    bits = 53 - np.frexp(sizes - 1)[1]
    terms: list[Floats] = []
    while not terms or values.any():
        exponents = np.frexp(np.maximum.reduceat(np.abs(values), starts))[1]
        units = np.ldexp(1.0, np.maximum(exponents - bits, -1074))
        rest = np.fmod(values, units.repeat(sizes))
        terms.append(np.add.reduceat(values - rest, starts))
        values = rest
    return np.column_stack(terms)
