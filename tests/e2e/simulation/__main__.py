"""./dev simulate: runs many seeds, on every core."""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
import traceback

from simulation import simulate


def try_seed(seed):
    """Returns None, or else what went wrong. The project of a seed that fails is kept."""
    folder = tempfile.mkdtemp(prefix=f"varve-seed-{seed}-")
    try:
        simulate(seed, folder)
    except AssertionError:
        return f"{traceback.format_exc()}The project is in {folder}\n"
    shutil.rmtree(folder)
    return None


def main():
    parser = argparse.ArgumentParser(prog="./dev simulate", description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=1, help="how many seeds to run")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    failed = []
    with multiprocessing.Pool() as pool:
        for seed, failure in zip(seeds, pool.imap(try_seed, seeds), strict=True):
            print(failure or f"seed {seed} is clean", flush=True)
            failed += [seed] if failure else []
    print(f"{len(seeds) - len(failed)} of {len(seeds)} seeds are clean", *failed, sep="\nfailed: ")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
