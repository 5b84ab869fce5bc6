"""accelerate launch train.py CONFIG [--dataset PATH] [--output-dir DIR]: the same as `rhapsody train`."""

import sys

from rhapsody_studio.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
