"""Runs the tests that each wheel must pass, on the installed package.

pandas and pyarrow are loaded first. They bring the system's C++ library into the process, and a
wheel whose own copy of it is not hidden crashes only then.
"""

import sys
from pathlib import Path

import pandas  # noqa: F401, ICN001
import pyarrow  # noqa: F401, ICN001
import pytest
import sklearn  # noqa: F401

TOPICS = ["errors", "exactness", "hdbscan", "high_dimensions"]

tests = Path(__file__).resolve().parents[1] / "tests"
sys.exit(pytest.main([str(tests / f"test_{topic}.py") for topic in TOPICS] + sys.argv[1:]))
