"""The same as `teachenv train`."""

import sys

from teachenv.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
