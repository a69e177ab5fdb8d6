"""Embed each line of a UTF-8 text file, to make the race's `sentences` workload."""

import argparse
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="one sentence a line; blank lines are skipped")
    parser.add_argument("output", type=Path, help="sentences.npz in the folder given to --data")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()

    lines = arguments.text.read_text(encoding="utf-8").splitlines()
    sentences = [line for line in lines if line.strip()]
    model = SentenceTransformer(arguments.model, device="cpu")
    np.savez(arguments.output, points=model.encode(sentences, show_progress_bar=True))


if __name__ == "__main__":
    main()
