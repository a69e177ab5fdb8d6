"""Hashes and packed fingerprints, for --metric hamming and jaccard."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dbscan import Bits
from dbscan._cli.options import Options
from dbscan._cli.source import Source
from dbscan._inputs.errors import InputError

# Text this long with only the digits 0 and 1 is binary: no real hexadecimal hash looks like that.
_SHORTEST_BIT_STRING = 32
_DIGITS_OF_64_BITS = range(17, 21)


def read_bits(
    source: Source, columns: Sequence[int], options: Options
) -> tuple[Bits, NDArray[np.bool_] | None] | None:
    """The chosen rows, and a mask of the missing ones. None if they are flags or categories."""
    matrix = source.matrix(columns)
    is_one_cell = len(columns) == 1 and (matrix is None or isinstance(matrix, np.ndarray))
    if not (is_one_cell if options.bits is None else options.bits):
        if options.bits is None and _may_be_packed(matrix):
            raise ValueError(
                "the rows hold unsigned integers; pass --bits if they are packed bits, "
                "or --no-bits if each is a count or a category"
            )
        return None
    try:
        if is_one_cell:
            return _read_column(source, columns[0], options)
        if matrix is None:
            raise ValueError("--bits takes one column, or a whole array of integers")
        return Bits(source.of_chosen(matrix)), None
    except InputError as error:
        where = "the input"
        if error.row is not None:
            where = source.locate(int(source.row_of_chosen(error.row)))
        if len(columns) == 1:
            where += f", column {source.label(columns[0])}"
        raise ValueError(f"{where}: {error.describe(lambda _: 'the column of bits')}") from None


def _may_be_packed(matrix: Any) -> bool:
    if hasattr(matrix, "chunks"):  # It is an Arrow column of lists.
        return "uint" in str(matrix.type)
    return isinstance(matrix, np.ndarray) and matrix.dtype.kind == "u" and matrix.max() > 1


def _read_column(
    source: Source, column: int, options: Options
) -> tuple[Bits, NDArray[np.bool_] | None]:
    stored = source.of_chosen(source.unconverted(column))
    cells, missing = np.ma.getdata(stored), np.ma.getmaskarray(stored)
    if missing.any():
        if options.nan != "noise" or missing.all():
            raise source.missing_cell(source.row_of_chosen(int(missing.argmax())), column, "a hash")
        # A missing hash is replaced by any other, since its row will be ignored.
        cells = np.where(missing, cells[[missing.argmin()]], cells)
    bits = _parse(cells.tolist()) if cells.dtype.kind in "OU" else Bits(cells)
    return bits, missing if missing.any() else None


def _parse(texts: list[str]) -> Bits:
    """Text is hexadecimal, unless all its digits show it to be binary or decimal."""
    digits, longest = "".join(texts), max(map(len, texts))
    if re.fullmatch("[01]+", digits):
        if longest < _SHORTEST_BIT_STRING:
            raise ValueError(
                f"hashes such as {texts[0]} could be binary or hexadecimal; "
                "write them in hexadecimal with 0x before each"
            )
        # Read as hexadecimal, each digit is the last of four bits.
        flags = np.unpackbits(Bits.from_hex(texts).values, axis=1)[:, 3::4]
        return Bits(np.packbits(flags[:, :longest], axis=1), longest)
    if longest in _DIGITS_OF_64_BITS and all(re.fullmatch("-?[0-9]+", text) for text in texts):
        return Bits(np.array(list(map(int, texts)), dtype=object))
    return Bits.from_hex(texts)
