# mypy: disable-error-code="import-not-found"
"""Times a checkpoint in mutagrid and in PyTorch with Transformers, on one thread each.

PyTorch gets its tokens ready, in batches of one length, and makes one forward pass for each masked value. Mutagrid is
timed on the same passes, and on whole proposals: with reading the models, and a search that may take several passes.
"""

import argparse
import itertools
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import RobertaForMaskedLM
from transformers.utils.logging import disable_progress_bar

ROOT = Path(__file__).resolve().parents[2]
BATCH_SIZES = (1, 8, 32)


def timed(*command: str | Path, given: object = None) -> tuple[float, bytes]:
    """The CPU seconds of a command, and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, input=json.dumps(given).encode(), capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def in_pytorch(checkpoint: Path, inputs: list[list[int]]) -> float:
    """The CPU seconds with the best size of batch."""
    network = RobertaForMaskedLM.from_pretrained(checkpoint, dtype=torch.float32).eval()
    mask = Tokenizer.from_file(str(checkpoint / "tokenizer.json")).token_to_id("<mask>")
    groups = [torch.tensor(list(alike)) for _, alike in itertools.groupby(sorted(inputs, key=len), len)]
    seconds = []
    for size in BATCH_SIZES:
        start = time.process_time()
        with torch.inference_mode():
            for batch in (batch for group in groups for batch in group.split(size)):
                network(input_ids=batch).logits[batch == mask].topk(3)
        seconds.append(time.process_time() - start)
    return min(seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with mutagrid and examples/logits, such as target/release")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--checkpoint", type=Path, default=ROOT / "crates/lm/model", help="a folder")
    arguments = parser.parse_args()
    mutagrid, checkpoint = arguments.build / "mutagrid", arguments.checkpoint.resolve()
    torch.set_num_threads(1)
    disable_progress_bar()
    lines = [json.loads(line) for line in timed(mutagrid, "lm", "corpus", *arguments.models)[1].splitlines()]
    pairs = [(line["text"][:start], line["text"][end:]) for line in lines for start, end, _ in line["values"]]
    example = [arguments.build / "examples/logits", checkpoint, Path.home() / ".cache/mutagrid"]
    timed(*example, given=[])
    passes, output = timed(*example, given=pairs)
    proposals, _ = timed(mutagrid, "lm", "score", *arguments.models, "--model", checkpoint, "--jobs", "1")
    theirs = in_pytorch(checkpoint, [one["tokens"] for one in json.loads(output)])
    print(f"{len(pairs)} masked values; PyTorch makes {len(pairs) / theirs:.1f} passes a second")
    print(f"mutagrid, the same passes: {len(pairs) / passes:.1f} a second, {theirs / passes:.2f} times as many")
    print(f"mutagrid, whole proposals: {len(pairs) / proposals:.1f} a second, {theirs / proposals:.2f} times as many")
    return 0


if __name__ == "__main__":
    sys.exit(main())
