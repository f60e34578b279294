"""How a campaign's time and memory grow with its cores, tests, steps and mutants. It needs an idle machine."""

import argparse
import sys
import tempfile
from pathlib import Path

from processes import Cost, measure
from workloads import entries

SUBJECT_SAMPLES = {"tustin": 1000, "fsm": 3000, "twotanks": 1000, "atcs": 1000, "aecs": 300}


def run(binary: Path, folder: Path, entry: str, mutants: int = 100, tests: int = 40, jobs: int = 1) -> Cost:
    head = f'generators = ["fim", "hazop"]\ndefaults.max_mutants = {mutants}\ndefaults.tests.generate = {tests}\n'
    (folder / "campaign.toml").write_text(head + entry, encoding="utf-8")
    with tempfile.TemporaryDirectory() as out:
        return measure(binary, "run", folder / "campaign.toml", "--out", out, "--jobs", str(jobs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the mutagrid binary")
    parser.add_argument("data", type=Path, help="the folder that holds the subjects")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        binary, folder = arguments.binary.resolve(), Path(temporary)
        known = entries(arguments.data.resolve(), folder)
        twotanks = known["twotanks"]
        small = run(binary, folder, twotanks)
        larger = {
            "tests": run(binary, folder, twotanks, tests=400),
            "steps": run(binary, folder, twotanks.replace("stop_time = 500", "stop_time = 5000")),
            "mutants": run(binary, folder, twotanks, mutants=1000),
        }
        print(f"Twotanks, 100 mutants, 40 tests: {small.cpu:.2f} s, {small.megabytes:.0f} MB")
        for name, cost in larger.items():
            print(f"ten times the {name}: {cost.cpu / small.cpu:.1f} times the CPU, {cost.megabytes:.0f} MB")
        one, two = (run(binary, folder, twotanks, mutants=3000, jobs=jobs) for jobs in (1, 2))
        print(f"3,000 mutants: {one.wall:.1f} s on one core, and two are {one.wall / two.wall:.2f} times as fast")
        for name, mutants in SUBJECT_SAMPLES.items():
            cost = run(binary, folder, known[name], mutants, tests=20, jobs=2)
            print(f"{name}, up to {mutants} mutants, 20 tests, two jobs: {cost.megabytes:.0f} MB", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
