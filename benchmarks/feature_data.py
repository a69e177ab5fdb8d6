"""Texts, fingerprints and hashes to cluster. Generated ones have fixed seeds."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from settings import Settings
from workloads import Workload

Builders = dict[str, Callable[[], Workload]]


def tfidf(texts: list[str], **options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    rows = TfidfVectorizer(**options).fit_transform(texts)
    return rows[rows.getnnz(axis=1) > 0]


def _weighted(words: np.ndarray, kept: np.ndarray, vocabulary: int) -> Any:
    """The TF-IDF rows of a table of word numbers, of which `kept` marks those that count."""
    from sklearn.feature_extraction.text import TfidfTransformer

    starts = np.append(0, kept.sum(axis=1).cumsum())
    counts = sparse.csr_array((np.ones(starts[-1]), words[kept], starts), (len(words), vocabulary))
    counts.sum_duplicates()
    return TfidfTransformer().fit_transform(counts)


def _zipf(rng: np.random.Generator, vocabulary: int, shape: tuple[int, int]) -> np.ndarray:
    """Numbers below `vocabulary`, each about as likely as one over its rank."""
    return ((vocabulary + 1) ** rng.random(shape)).astype(np.int32) - 1


def _edited_copies(rng: np.random.Generator, table: np.ndarray, share_changed: float) -> None:
    """Overwrites three rows in ten with copies of others, in which some cells keep their value."""
    copies = 3 * len(table) // 10
    sources = table[rng.integers(copies, 2 * copies, copies)]
    table[:copies] = np.where(rng.random(sources.shape) < share_changed, table[:copies], sources)
    rng.shuffle(table)


def texts(n: int, length: int = 12, vocabulary: int = 1_000_000) -> Any:
    """Texts of about `length` words with Zipf's frequencies, three tenths of them edited copies."""
    rng = np.random.default_rng(0)
    words = _zipf(rng, vocabulary, (n, 3 * length // 2))
    words[np.arange(words.shape[1]) >= rng.integers(length // 2, words.shape[1], (n, 1))] = -1
    _edited_copies(rng, words, 0.1)
    return _weighted(words, words >= 0, vocabulary)


def log_lines(n: int, templates: int = 300) -> Any:
    """A word that is in every line, eight words of a template, a host, and sometimes an ID."""
    rng = np.random.default_rng(0)
    template = 1 + _zipf(rng, 2_000, (templates, 8))[_zipf(rng, templates, (n, 1))[:, 0]]
    host, serial = rng.integers(2_001, 2_200, n), rng.integers(2_200, 1_000_000, n)
    words = np.column_stack(
        [np.zeros(n, int), template, host, np.where(rng.random(n) < 0.2, serial, -1)]
    )
    return _weighted(words, words >= 0, 1_000_000)


def with_a_long_row(rows: Any) -> Any:
    return sparse.vstack([np.ones((1, rows.shape[1])), rows], format="csr")


def hashes(n: int, biased: bool = False) -> np.ndarray:
    """64-bit hashes, three tenths of them copies of others with about two bits flipped."""
    rng = np.random.default_rng(0)
    if biased:
        bits = (rng.random((n, 64), np.float32) < rng.beta(0.7, 0.7, 64)).astype(np.uint8)
    else:
        bits = rng.integers(0, 2, (n, 64), dtype=np.uint8)
    copies = 3 * n // 10
    sources = bits[rng.integers(copies, 2 * copies, copies)]
    bits[:copies] = sources ^ (rng.random((copies, 64)) < 0.03)
    return rng.permutation(np.packbits(bits, axis=1))


def fingerprints(n: int) -> np.ndarray:
    """2,048 bits with about 45 set, some far more often than others, in series of analogues."""
    rng = np.random.default_rng(0)
    scaffolds = _zipf(rng, 100_000, (n // 20, 56))[rng.integers(n // 20, size=n)]
    changed = rng.random(scaffolds.shape, np.float32) < rng.uniform(0.05, 0.5, (n, 1))
    places = rng.integers(2048, size=100_000)[
        np.where(changed, _zipf(rng, 100_000, (n, 56)), scaffolds)
    ]
    packed = np.zeros((n, 256), np.uint8)
    for place in places.T:
        packed[np.arange(n), place // 8] |= (1 << place % 8).astype(np.uint8)
    return packed


def real_file(settings: Settings, name: str) -> Path:
    if settings.data is None or not (settings.data / name).exists():
        raise FileNotFoundError(f"it needs {name} in a folder given by --data")
    return settings.data / name


def raced(settings: Settings) -> Builders:
    """Under "jaccard" and "hamming", an array holds bits that are packed into bytes."""

    def lines(name: str) -> list[str]:
        text = gzip.decompress(real_file(settings, f"{name}.txt.gz").read_bytes()).decode()
        return text.split("\n")[: settings.rows(len(text))]

    def molecules() -> np.ndarray:
        points: np.ndarray = np.load(real_file(settings, "molecules.npz"))["points"]
        return points[: settings.rows(len(points))]

    trigrams = {"analyzer": "char_wb", "ngram_range": (3, 3)}
    return {
        "questions": lambda: Workload(tfidf(lines("questions")), 0.31, 3, "cosine"),
        "town-names": lambda: Workload(tfidf(lines("town_names"), **trigrams), 0.21, 2, "cosine"),
        "molecules": lambda: Workload(molecules(), 0.35, 5, "jaccard"),
        "hashes": lambda: Workload(hashes(settings.rows(1_000_000)), 6 / 64, 2, "hamming"),
    }


def alone(settings: Settings) -> Builders:
    million, half, tenth = (settings.rows(n) for n in (1_000_000, 500_000, 100_000))
    return {
        "short-texts": lambda: Workload(texts(million), 0.2, 2, "cosine"),
        "fingerprints": lambda: Workload(fingerprints(half), 0.35, 5, "jaccard"),
        "documents": lambda: Workload(texts(tenth // 2, 200), 0.2, 2, "cosine"),
        "log-lines": lambda: Workload(log_lines(million), 0.2, 10, "cosine"),
        "texts": lambda: Workload(texts(tenth), 0.2, 2, "cosine"),
        "texts-jaccard": lambda: Workload(texts(tenth), 0.3, 2, "jaccard"),
        "texts-manhattan": lambda: Workload(texts(tenth), 0.9, 2, "manhattan"),
        "texts-loose": lambda: Workload(texts(tenth), 0.7, 10, "cosine"),
        "texts-long-row": lambda: Workload(with_a_long_row(texts(tenth)), 0.2, 2, "cosine"),
        "hashes-biased": lambda: Workload(hashes(million, biased=True), 3 / 64, 2, "hamming"),
        "hashes-loose": lambda: Workload(hashes(half), 12 / 64, 2, "hamming"),
    }
