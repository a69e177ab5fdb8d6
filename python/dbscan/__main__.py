"""`python -m dbscan`."""

import sys

from dbscan._cli import main

if __name__ == "__main__":
    sys.exit(main())
