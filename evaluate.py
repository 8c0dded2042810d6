"""The same as `teachenv evaluate`."""

import sys

from teachenv.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
