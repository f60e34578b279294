"""Mutates the air conditioner of Do, Robach and Delaunay with their table, and judges it on all tests of two steps.

The mutants, which of them are killed, and how soon must be those of mutants.tsv: with the program's own temporal
operators, and with mutagrid's library in their place. So must the proofs and the shortest tests of `improve`, which starts
from each of the eight constant tests.
"""

import argparse
import csv
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

ROWS = ["".join(bits) for bits in itertools.product("01", repeat=3)]
HEAD = """generators = ["lustre"]
[generator.lustre]
nodes = "PropEnvClim"
replacements.LOR = ["and", "or", "xor"]
replacements.temporal = ["once_from_to", "always_from_to", "not_between_and"]
replacements.VR = ["TooHot", "TempOK", "TooCold"]
"""
ENTRY = """[[models]]
name = "{program}-{steps}"
path = "{program}.lus"
node = "PropEnvClim"
stop_time = {last}
tests = "{steps}.csv"
"""
PROGRAMS = ("own", "library")

# The equation, the old word and the new one. Changes that share these are in the order of the text.
Change = tuple[str, str, str]
Mutant = dict[str, Any]


def judge(binary: str, source: str, folder: Path) -> list[Mutant]:
    (folder / "own.lus").write_text(source)
    (folder / "library.lus").write_text('include "mutagrid/temporal.lus"\n' + source[source.index("node Clim2") :])
    campaign = HEAD
    for steps in (1, 2):
        tests = itertools.product(ROWS, repeat=steps)
        rows = [f"{'-'.join(test)},{time},0,{','.join(row)}\n" for test in tests for time, row in enumerate(test)]
        (folder / f"{steps}.csv").write_text("test,time,Go,TooCold,TempOK,TooHot\n" + "".join(rows))
        campaign += "".join(ENTRY.format(program=program, steps=steps, last=steps - 1) for program in PROGRAMS)
    return run(binary, folder, campaign)


def improve(binary: str, folder: Path) -> list[Mutant]:
    for row in ROWS:
        (folder / f"{row}.csv").write_text(f"time,Go,TooCold,TempOK,TooHot\n0,0,{','.join(row)}\n")
    run(binary, folder, HEAD + "".join(ENTRY.format(program="own", steps=row, last=99) for row in ROWS))
    subprocess.run([binary, "improve", str(folder / "out")], check=True, capture_output=True)
    return read(folder)


def run(binary: str, folder: Path, campaign: str) -> list[Mutant]:
    (folder / "campaign.toml").write_text(campaign)
    command = [binary, "run", str(folder / "campaign.toml"), "--no-cache", "--out", str(folder / "out")]
    subprocess.run(command, check=True, capture_output=True)
    return read(folder)


def read(folder: Path) -> list[Mutant]:
    return [json.loads(line) for line in (folder / "out/mutants.jsonl").read_text().splitlines()]


def change(mutant: Mutant) -> Change:
    words = zip(re.findall(r"\w+", mutant["old"]), re.findall(r"\w+", mutant["new"]), strict=True)
    [(old, new)] = [(old, new) for old, new in words if old != new]
    return mutant["location"].removeprefix("PropEnvClim/"), old, new


def differences(mutants: list[Mutant], program: str, expected: list[dict[str, str]]) -> list[str]:
    short, long = ([one for one in mutants if one["model"] == f"{program}-{steps}"] for steps in (1, 2))
    killers: dict[Change, list[list[str]]] = defaultdict(list)
    for first, second in zip(short, long, strict=True):
        killers[change(first)].append(first["killed_by"]["output"] or second["killed_by"]["output"])
    found = [] if len(short) == len(expected) else [f"{program}: {len(short)} mutants"]
    for row in expected:
        alike = killers[row["site"].split(":")[0], row["from"], row["to"]]
        shortest = alike.pop(0) if alike else None
        wanted = row["shortest_kill_free_inputs"].replace(" ", "-")
        if shortest is None or not (shortest == [] if row["verdict"] == "equivalent" else wanted in shortest):
            found.append(f"{program}: the shortest tests that kill mutant {row['id']} are {shortest}, not {wanted}")
    return found


def improved_differences(mutants: list[Mutant], expected: list[dict[str, str]]) -> list[str]:
    alike: dict[tuple[str, Change], list[Mutant]] = defaultdict(list)
    for mutant in mutants:
        alike[mutant["model"], change(mutant)].append(mutant)
    found, resolved = [], 0
    for row in expected:
        runs = [alike[f"own-{start}", (row["site"].split(":")[0], row["from"], row["to"])].pop(0) for start in ROWS]
        outcomes = {(one["status"], one["improve"].get("steps")) for one in runs if "improve" in one}
        wanted = (
            ("equivalent", None)
            if row["verdict"] == "equivalent"
            else ("killed", len(row["shortest_kill_free_inputs"].split()))
        )
        resolved += bool(outcomes)
        if outcomes - {wanted} or any(one["status"] != wanted[0] for one in runs):
            found.append(f"improve: mutant {row['id']} is {outcomes}, not {wanted}")
    print(f"{resolved} mutants survive a constant test, and so get to improve")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the mutagrid binary")
    parser.add_argument("case", type=Path, help="the folder that holds PropEnvClim.lus and mutants.tsv")
    arguments = parser.parse_args()
    with (arguments.case / "mutants.tsv").open(newline="") as file:
        expected = list(csv.DictReader(file, delimiter="\t"))
    with tempfile.TemporaryDirectory() as folder:
        mutants = judge(arguments.binary, (arguments.case / "PropEnvClim.lus").read_text(), Path(folder))
        wrong = improved_differences(improve(arguments.binary, Path(folder)), expected)
    wrong += [line for program in PROGRAMS for line in differences(mutants, program, expected)]
    print(*wrong, f"air conditioner: {len(expected)} mutants expected, {len(wrong)} differences", sep="\n")
    return int(bool(wrong) or not expected)


if __name__ == "__main__":
    sys.exit(main())
