"""Resolves the survivors of 20 random tests on the subjects, and compares the search with as many random tests.

It fails if a survivor of FSM is left, or if random tests kill a mutant that was proved equivalent. Those tests change
each input at many more points than the campaign's.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from subjects import run

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "speed"))
from processes import measure
from workloads import entries

SAMPLES = {"tustin": None, "fsm": None, "twotanks": 1200, "atcs": 600, "aecs": 80}
OWN_TESTS, BUDGET, ATTACKS = 20, 256, 1000
HEADER = [
    "subject",
    "mutants",
    "survivors",
    "proved",
    "killed",
    "resolved",
    "killed by random tests",
    "new tests",
    "CPU s",
]

Line = dict[str, Any]


def read(results: Path) -> list[Line]:
    return [json.loads(line) for line in (results / "mutants.jsonl").read_text(encoding="utf-8").splitlines()]


def killed_by_random_tests(binary: str, folder: Path, entry: str, lines: list[Line], tests: int) -> list[str]:
    if not lines:
        return []
    folder.mkdir()
    listed = [{key: line[key] for key in ("model", "id", "name", "generator", "edit")} for line in lines]
    (folder / "list.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in listed), encoding="utf-8")
    head = f'generators = ["list"]\ndefaults.mutants = "list.jsonl"\ndefaults.tests.generate = {tests}\n'
    again = read(run(binary, folder, head + entry))
    if len(again) != len(lines) or any(line["status"] not in ("killed", "survived") for line in again):
        sys.exit(f"{folder.name}: the listed mutants were not all judged")
    return [line["name"] for line in again if line["status"] == "killed"]


def resolve(binary: str, folder: Path, name: str, entry: str) -> list[str]:
    """Prints a row of the table, and gives what is wrong."""
    cap = f"defaults.max_mutants = {SAMPLES[name]}\n" if SAMPLES[name] else ""
    results = run(binary, folder / name, f'generators = ["lm", "fim", "hazop"]\n{cap}{entry}')
    seconds = measure(Path(binary), "improve", results, "--budget", str(BUDGET)).cpu
    lines = read(results)
    survivors = [line for line in lines if "improve" in line and "duplicate_of" not in line]
    proved, killed, left = (
        [one for one in survivors if one["status"] == status] for status in ("equivalent", "killed", "survived")
    )
    by_chance = killed_by_random_tests(binary, folder / f"{name}-random", entry, killed + left, OWN_TESTS + BUDGET)
    restless = re.sub(r"points = \d\b", "points = 25", entry)
    refuted = killed_by_random_tests(binary, folder / f"{name}-attack", restless, proved, ATTACKS)
    share = f"{1 - len(left) / len(survivors):.0%}"
    new_tests = json.loads((results / "summary.json").read_text(encoding="utf-8"))["models"][0]["improvement"][
        "new_tests"
    ]
    cells = [
        name,
        len(lines),
        len(survivors),
        len(proved),
        len(killed),
        share,
        len(by_chance),
        new_tests,
        f"{seconds:.0f}",
    ]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    wrong = [f"{name}: a random test kills `{mutant}`, which was proved equivalent" for mutant in refuted]
    return wrong + [f"{name}: `{line['name']}` is left" for line in left if name == "fsm"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the mutagrid binary")
    parser.add_argument("data", type=Path, help="the folder that holds the subjects")
    parser.add_argument("--subject", action="append", choices=SAMPLES, help="may be repeated")
    arguments = parser.parse_args()
    print(f"| {' | '.join(HEADER)} |\n|{' --- |' * len(HEADER)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        known = entries(arguments.data.resolve(), folder)
        wrong = [
            line
            for name in arguments.subject or SAMPLES
            for line in resolve(arguments.binary, folder, name, known[name])
        ]
    print(*wrong, sep="\n")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
