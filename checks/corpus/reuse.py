"""Runs a campaign over a folder of models three times: cold, unchanged, and with one model changed."""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

UNRUNNABLE = 4
MOST_TIME = 0.05
GAIN = re.compile(rb'^(\s+Gain\s+")(?=\d)', re.MULTILINE)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(binary: str, folder: Path, name: str) -> tuple[float, list[dict[str, Any]]]:
    """Gives the CPU seconds, and the models of the summary."""
    command = [binary, "run", str(folder / "campaign.toml"), "--out", str(folder / name)]
    start, variables = cpu_seconds(), {**os.environ, "MUTAGRID_CACHE": str(folder / "cache")}
    ended = subprocess.run(command, capture_output=True, encoding="utf-8", env=variables, check=False)
    seconds = cpu_seconds() - start
    if ended.returncode not in (0, UNRUNNABLE):
        sys.exit(f"the campaign did not finish: {ended.stderr}")
    models = json.loads((folder / name / "summary.json").read_text(encoding="utf-8"))["models"]
    complete = [model for model in models if model["status"] == "complete"]
    pairs = sum(model["work"]["simulated"] for model in models)
    print(
        f"{name}: {seconds:.1f} s, {len(complete)} of {len(models)} models complete, {pairs:,} pairs simulated",
        flush=True,
    )
    return seconds, models


def busy(models: list[dict[str, Any]]) -> list[str]:
    stages = ("prepared", "predicted", "compiled", "simulated")
    return [model["name"] for model in models if any(model["work"][stage] for stage in stages)]


def change_a_gain(folder: Path, models: list[dict[str, Any]]) -> str:
    """In the first text model that ran and has one. Gives its name."""
    for name in (model["name"] for model in models if model["status"] == "complete"):
        for path in folder.rglob("*.mdl"):
            if path.with_suffix("").as_posix().endswith(f"/{name}") and GAIN.search(text := path.read_bytes()):
                path.write_bytes(GAIN.sub(rb"\g<1>1", text, count=1))
                return str(name)
    sys.exit("no model has a gain to change")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the mutagrid binary")
    parser.add_argument("models", type=Path)
    parser.add_argument("--mutants", type=int, default=10, help="at most this many for each model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(arguments.models, folder / "models", copy_function=shutil.copyfile)
        campaign = f'version = 1\n[[models]]\npath = "models"\nmax_mutants = {arguments.mutants}\n'
        (folder / "campaign.toml").write_text(campaign, encoding="utf-8")
        cold, models = run(arguments.binary, folder, "cold")
        warm, again = run(arguments.binary, folder, "unchanged")
        is_alike = len({(folder / out / "mutants.jsonl").read_bytes() for out in ("cold", "unchanged")}) == 1
        changed = change_a_gain(folder / "models", models)
        _, afterwards = run(arguments.binary, folder, "changed")
    print(f"unchanged: {warm / cold:.1%} of the time, the same results: {is_alike}, work for {busy(again)}")
    print(f"with {changed} changed: work for {busy(afterwards)}")
    return 0 if warm < MOST_TIME * cold and is_alike and not busy(again) and busy(afterwards) == [changed] else 1


if __name__ == "__main__":
    sys.exit(main())
