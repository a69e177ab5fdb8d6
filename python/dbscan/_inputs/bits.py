"""Rows of bits, packed into integers."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.arrays import packed, read_array, stack_vectors
from dbscan._inputs.errors import InputTypeError, InputValueError, count_of, show
from dbscan._inputs.settings import check_count


class Bits:
    """Marks integers as packed bits, such as hashes or fingerprints, for "hamming" and "jaccard".

    `len(bits)` is the number of rows, and `bits[rows]` selects some of them.

    Parameters
    ----------
    values
        Integers of 8 to 64 bits, with one row of bits in each row. A 1-D array has one integer a
        row. Signed integers are read as their bits, and Python's own as 64 bits each. An array is
        not copied.
    n_bits
        How many bits a row has, if the rest are padding and zero. "hamming" divides by it.

    Attributes
    ----------
    values : ndarray
        The integers, unsigned and in two dimensions.
    n_bits : int
        The number of bits in a row.

    Examples
    --------
    >>> import dbscan
    >>> hashes = dbscan.Bits([0xFF00, 0xFF01, 0x00FF])
    >>> dbscan.cluster(hashes, eps=2 / 64, min_pts=2, metric="hamming")
    array([ 0,  0, -1])
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    def __init__(self, values: Any, n_bits: int | None = None) -> None:
        self.values: NDArray[Any] = _as_words(values)
        stored = 8 * self.values.itemsize * self.values.shape[1]
        self.n_bits: int = stored if n_bits is None else check_count(n_bits, "n_bits")
        if self.n_bits > stored:
            raise InputValueError("n_bits", f"is {n_bits}, but a row holds only {stored} bits")

    @classmethod
    def from_hex(cls, hashes: Iterable[str]) -> Bits:
        """Read hashes that are written as hexadecimal digits, all with the same number of them.

        Parameters
        ----------
        hashes
            One string a row, in either letter case, with or without `0x` before it.

        Returns
        -------
        Bits
            Four bits for each digit.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.Bits.from_hex(["c3d4e1f0", "C3D4E1F1"])
        Bits(2 rows of 32 bits)
        """
        if isinstance(hashes, str | bytes):
            raise InputTypeError("hashes", "must be a list with one string a row, not one string")
        rows: list[bytes] = []
        digits = 16  # No hashes at all count as 64-bit ones.
        for row, given in enumerate(hashes):
            if not isinstance(given, str):
                raise InputTypeError("hashes", f"must hold strings, not {show(given)}", row=row)
            text = given.strip().lower().removeprefix("0x")
            digits = digits if rows else len(text)
            if len(text) != digits:
                reason = f"starts with {digits} digits, but has {len(text)}"
                raise InputValueError("hashes", reason, "keep the leading zeros", row=row)
            if not text or text.strip("0123456789abcdef"):
                reason = f"must hold hexadecimal digits, not {show(given)}"
                raise InputValueError("hashes", reason, row=row)
            rows.append(bytes.fromhex(text + "0" * (digits % 2)))
        values = np.frombuffer(b"".join(rows), np.uint8)
        return cls(values.reshape(len(rows), (digits + 1) // 2), 4 * digits)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of bits in a row."""
        return len(self), self.n_bits

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Bits:
        if isinstance(rows, tuple):
            raise IndexError("Bits takes an index of rows alone")
        return Bits(np.atleast_2d(self.values[rows]), self.n_bits)

    def __repr__(self) -> str:
        return f"Bits({count_of(len(self), 'row')} of {count_of(self.n_bits, 'bit')})"

    def __reduce__(self) -> tuple[type[Bits], tuple[NDArray[Any], int]]:
        return Bits, (self.values, self.n_bits)


def _as_words(given: Any) -> NDArray[Any]:
    values, missing = stack_vectors(read_array(given, "values"), "values")
    if missing is not None and missing.any():
        row = int(np.argwhere(np.atleast_1d(missing))[0, 0])
        raise InputValueError("values", "has a missing value", "remove such rows", row=row)
    values = np.atleast_1d(values)
    if values.ndim > 2 or values.shape[1:] == (0,):
        reason = f"must have one integer or one row of integers a point, not shape {values.shape}"
        raise InputValueError("values", reason)
    if values.dtype.kind == "O" or (values.size == 0 and values.dtype.kind == "f"):
        values = _from_python_integers(values)
    if values.dtype.kind not in "iu":
        way_out = {
            "b": "booleans need no Bits, so pass them as they are",
            "f": "floats have lost the last bits of a hash, so read it as integers",
        }.get(values.dtype.kind, "Bits.from_hex reads hexadecimal text")
        raise InputTypeError("values", f"must hold integers, not {values.dtype}", way_out)
    words = packed(values.astype(values.dtype.newbyteorder("="), copy=False)).view(
        f"u{values.itemsize}"
    )
    return words[:, None] if words.ndim == 1 else words


def _from_python_integers(values: NDArray[Any]) -> NDArray[np.uint64]:
    """A negative one stands for the bits of its two's complement, as databases store hashes."""
    for place, value in np.ndenumerate(values):
        if not isinstance(value, numbers.Integral) or not -(2**63) <= int(value) < 2**64:
            reason = f"must hold integers of at most 64 bits, not {show(value)}"
            way_out = "Bits.from_hex reads hexadecimal text of any length"
            raise InputValueError("values", reason, way_out, row=place[0])
    return np.array([int(value) % 2**64 for value in values.flat], np.uint64).reshape(values.shape)
