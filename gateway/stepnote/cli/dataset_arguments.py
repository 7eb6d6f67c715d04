"""The flags of `stepnote dataset`."""

import argparse


def add_dataset(parser: argparse.ArgumentParser) -> None:
    parser.add_subparsers(dest="action", required=True, metavar="ACTION")
