import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import reference

from .conftest import save

HASHES = [0xC3D4E1F0A5B69788, 0x0123456789ABCDEF, 0xC3D4E1F0A5B6978F, 0xC3D4E1F0A5B69770]
HAMMING = "--metric hamming --eps 3/64 --min-pts 2"
LABELS = [0, -1, 0, -1]


@pytest.mark.parametrize("header", ["", "hash\n"])
@pytest.mark.parametrize("form", ["{:016x}", "0X{:016X}", "{}", "{:064b}"])
def test_a_column_of_hashes(command, form, header):
    save(header + "".join(f"{form.format(value)}\n" for value in HASHES))
    assert command.labels(f"in.csv {HAMMING}") == LABELS
    assert "as 64 bits" in command.summary


def test_typed_hashes(command):
    hashes = np.array(HASHES, np.uint64)
    packed = hashes.view(np.uint8).reshape(-1, 8)
    columns = {"u": hashes, "i": hashes.view(np.int64), "b": list(map(bytes, packed))}
    pq.write_table(pa.table(columns | {"list": list(packed)}), "in.parquet")
    np.save("one.npy", hashes)
    np.save("packed.npy", packed)
    for source in ("one.npy", *(f"in.parquet -c {name}" for name in columns)):
        assert command.labels(f"{source} {HAMMING}") == LABELS
    for source in ("packed.npy", "in.parquet -c list"):
        assert "--bits" in command.fails(f"{source} {HAMMING}")
        assert command.labels(f"{source} {HAMMING} --bits") == LABELS
    categories = "packed.npy --metric hamming --eps 1/8 --min-pts 2 --no-bits"
    assert command.labels(categories) == [0, -1, 0, 0]


def test_missing_and_excluded_hashes(command):
    save("name,hash\na,ff00\nb,\nc,ff01\nd,oops\ne,NA\n")
    flags = "in.csv -c hash --metric hamming --eps 1/16 --min-pts 2"
    assert "row 2 (line 3), column hash: an empty cell is not a hash" in command.fails(flags)
    assert "row 4 (line 5), column hash" in command.fails(f"{flags} --nan noise")
    assert command.labels(f"{flags} --nan noise", "--where", "name != 'd'") == [0, -1, 0, -1, -1]
    assert command.labels(f"{flags} --nan noise --min-pts 3", "--where", "name != 'd'") == [-1] * 5


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("h\nff00\nff0\n", "", "keep the leading zeros"),
        ("h\n0110\n0111\n", "", "binary or hexadecimal"),
        ("h\nff00\n", "--eps 6", "6 / 64"),
        ("h\nff00\n", "--eps 1/0", "not a distance"),
        ("h\nff00\n", "--plot out.png", "--plot needs coordinates"),
        ("a,b\n1,2\n", "--bits", "one column"),
        ("a,b\n1,2\n", "--bits --metric cosine", "--bits goes with"),
    ],
)
def test_bad_hashes(command, text, flags, message):
    save(text)
    assert message in command.fails(f"in.csv {HAMMING} {flags}")


def test_columns_of_flags(command):
    save("a,b,c\n1,1,0\n1,1,1\n0,0,1\n")
    assert command.labels("in.csv --metric jaccard --eps 0.34 --min-pts 2") == [0, 0, -1]


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_sparse_rows(command, form):
    rng = np.random.default_rng(0)
    dense = rng.random((60, 6)) * (rng.random((60, 6)) < 0.4)
    scipy.sparse.save_npz("a.npz", scipy.sparse.coo_array(dense[:25]).asformat(form))
    scipy.sparse.save_npz("b.npz", scipy.sparse.coo_array(dense[25:]).asformat(form))
    for files, rows in [("a.npz", dense[:25]), ("a.npz b.npz", dense)]:
        expected = reference.cluster(rows, 0.1, 2, metric="cosine").tolist()
        flags = "--metric cosine --eps 0.1 --min-pts 2 --summary sizes.csv"
        assert command.labels(f"{files} {flags}") == expected
    assert "--metric precomputed if" in command.fails("a.npz --eps 0.1")
