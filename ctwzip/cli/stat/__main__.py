"""`python -m ctwzip.cli.stat` is `ctwstat`."""

import sys

from ctwzip.cli.stat import main

if __name__ == "__main__":
    sys.exit(main())
