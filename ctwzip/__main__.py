"""`python -m ctwzip` is the `ctwzip` command."""

import sys

from ctwzip.cli.zip import main

if __name__ == "__main__":
    sys.exit(main())
