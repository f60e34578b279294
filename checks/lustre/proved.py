"""Runs public Lustre programs on generated tests. None may break an assertion, or a property that JKind has proved."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HEAD = """generators = ["lustre"]
defaults = { tests = { generate = 5 }, stop_time = 19, max_mutants = 1 }
"""
UNRUNNABLE = 4
LEAST_PROVED = 40


def is_defined(binary: str, program: Path) -> bool:
    """Whether it runs with no warning: JKind gives an unguarded `pre` some value, where mutagrid has nil."""
    report = subprocess.run([binary, "check", str(program), "--json"], capture_output=True, check=False)
    return not json.loads(report.stdout)["problems"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the mutagrid binary")
    parser.add_argument("programs", type=Path, help="the folder that holds JKIND_PROPERTIES.tsv")
    arguments = parser.parse_args()
    root = arguments.programs.resolve()
    with (root / "JKIND_PROPERTIES.tsv").open(newline="") as file:
        answers = {(row["path"], row["property"]): row["answer"] for row in csv.DictReader(file, delimiter="\t")}
    paths = [path for path in sorted({path for path, _ in answers}) if is_defined(arguments.binary, root / path)]
    entries = [f"[[models]]\nname = {json.dumps(path)}\npath = {json.dumps(str(root / path))}\n" for path in paths]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "campaign.toml").write_text(HEAD + "".join(entries))
        command = [arguments.binary, "run", str(folder / "campaign.toml"), "--no-cache", "--out", str(folder / "out")]
        run = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if run.returncode not in (0, UNRUNNABLE):
            sys.exit(run.stderr)
        models = json.loads((folder / "out/summary.json").read_text())["models"]
        with (folder / "out/fitness.csv").open(newline="") as file:
            readings = [row for row in csv.DictReader(file) if row["mutant"] == "original"]
    judged = {(row["model"], row["requirement"]) for row in readings} & answers.keys()
    violated = {(row["model"], row["requirement"]) for row in readings if float(row["fitness"]) < 0} & judged
    proved = {key for key in judged if answers[key] == "valid"}
    wrong = [f"{path}: `{name}` is violated" for path, name in sorted(violated & proved)]
    remarks = [(model["name"], remark) for model in models for remark in model["warnings"] + model["problems"]]
    wrong += [f"{path}: {remark}" for path, remark in remarks if "does not hold" in remark]
    figures = f"{len(proved)} proved properties, {len(wrong)} faults"
    print(*wrong, f"{figures}; {len(violated - proved)} of {len(judged - proved)} false ones are violated", sep="\n")
    return int(bool(wrong) or len(proved) < LEAST_PROVED or not violated)


if __name__ == "__main__":
    sys.exit(main())
