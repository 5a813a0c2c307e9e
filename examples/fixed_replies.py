"""Write two systems that need no model, as baselines on crema: its own references, and one canned phrase.

python -m examples.fixed_replies runs
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from aeq_bench_dataset.sources import open_data

CANNED = "I understand how you feel."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    instances = open_data("crema", audio=False).instances
    for name in ("references", "canned"):
        rows = ({"id": one.id, "text": CANNED if name == "canned" else one.reference} for one in instances)
        (out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    main()
