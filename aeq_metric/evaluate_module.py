"""What the `evaluate` scripts share. Each names its stages, and nothing else."""

from __future__ import annotations

import json
import uuid
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import datasets
import evaluate

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import Instance

from .replies import Reply
from .replies.predictions import instance_in, reply_in, side_by_side
from .results import item_json
from .results.flat import flat
from .runtime.records import parsed
from .scoring import score
from .scoring.options import meant_by, no_such_option, options_of
from .scoring.summarising import doubts_about, unscored_in

CITATION = """@misc{luo2026aeqbench,
  title = {{AEQ-Bench}: Measuring Empathy of Omni-Modal Large Models},
  author = {Luo and others},
  year = {2026},
  eprint = {2601.10513},
  archivePrefix = {arXiv}
}"""
INPUTS = """
Args:
    predictions: for each reference, a string, or a dict with `text`, `audio` or both.
    references: dataset rows, with at least `id` and `text`.
    judge: "embedded" (default), "local", "openai:MODEL", "hf:REPO_OR_FOLDER" or your own; a list is a panel.
    paper: also mark the paper's scales, each under its own key.
    details: also return `items` and `signature`.
    Other arguments go to `aeq_metric.score`. Any of them may also be given to `evaluate.load`.
Returns:
    A flat dict of numbers. A key that does not apply is absent.
"""
OPTIONS = (*options_of(score), "details")
_EVALUATES_OWN = options_of(evaluate.EvaluationModule.__init__)


class AeqMetric(evaluate.Metric):
    """`evaluate` stores what is added in typed columns, so both inputs are packed as JSON and bytes."""

    stages: ClassVar[tuple[str, ...]]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._options = {name: kwargs.pop(name) for name in OPTIONS if name in kwargs}
        for name in kwargs.keys() - _EVALUATES_OWN:
            if meant_by(name, OPTIONS):
                raise no_such_option(name, "the metric", OPTIONS)
            warnings.warn(f"{name} is ignored: {no_such_option(name, 'the metric', OPTIONS)}", stacklevel=3)
        # Two metrics of one id would share a cache file. Only distributed evaluation wants that.
        if kwargs.get("experiment_id") is None and kwargs.get("num_process", 1) == 1:
            kwargs["experiment_id"] = uuid.uuid4().hex
        super().__init__(*args, **kwargs)

    def _info(self) -> evaluate.MetricInfo:
        packed = {"json": datasets.Value("string"), "audio": datasets.Value("large_binary")}
        return evaluate.MetricInfo(
            description=self.__doc__ or "",
            citation=CITATION,
            inputs_description=INPUTS,
            features=datasets.Features({"predictions": packed, "references": datasets.Value("string")}),
        )

    def compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> Any:
        """Score these predictions and those that were added. Options override those given to `evaluate.load`."""
        # Checked first, since `evaluate` empties what was added.
        if unknown := [name for name in options if name not in OPTIONS]:
            raise no_such_option(unknown[0], "the metric", OPTIONS)
        return super().compute(predictions=predictions, references=references, **(self._options | options))

    def add(
        self,
        *,
        prediction: Any = None,
        reference: Any = None,
        predictions: Any = None,
        references: Any = None,
    ) -> None:
        """Keep one prediction and its dataset row for `compute`. `evaluate.combine` names them in the plural."""
        self.add_batch(
            predictions=[predictions if prediction is None else prediction],
            references=[references if reference is None else reference],
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Keep predictions and their dataset rows for `compute`."""
        replies, rows, problems = [], [], []
        for position, (prediction, reference) in enumerate(side_by_side(predictions, references)):
            try:
                instance = instance_in(reference)
                replies.append(_packed(reply_in(prediction, instance.id)))
                rows.append(json.dumps(instance.without_audio()))
            except InputError as error:
                problems.append(f"row {position}: {error}")
        if problems:
            raise listing("The predictions cannot be scored", problems)
        super().add_batch(predictions=replies, references=rows)

    def _compute(
        self,
        predictions: Sequence[dict[str, Any]],
        references: Sequence[str],
        details: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        instances = [parsed(Instance, json.loads(row)) for row in references]
        replies, options = list(map(_unpacked, predictions)), {"stages": self.stages, **options}
        # A stage's own metric would otherwise answer without the one key that it was loaded for.
        subject = set(self.stages) - {"validity"}
        given = [reply for reply in replies if reply and (reply.text or reply.has_audio)]
        if subject == {"delivery"} and given and not any(reply.has_audio for reply in given):
            raise InputError(
                "the delivery metric judges audio, and these predictions are only text; give each as "
                '{"text": ..., "audio": ...}, or load path("content") to judge the words'
            )
        result = score(replies, instances, **options)
        if subject == {"tone"} and not (result.tones or result.contexts):
            raise InputError(
                "the tone metric needs one sentence in two tones, and these references have none; give whole "
                "groups: rows with the same `group`, `text` and `context`, and different `emotion`"
            )
        for note in (*doubts_about(result.items), *unscored_in(result.items)):
            warnings.warn(note, stacklevel=4)
        if not details:
            return flat(result)
        items = [item_json(item) for item in result.items]
        return {**flat(result), "items": items, "signature": asdict(result.summary.signature)}


def _packed(reply: Reply | None) -> dict[str, Any]:
    """A file is read now, since a training loop may write its next reply over it."""
    if reply is None or reply.audio is None:
        return {"json": json.dumps(reply and {"text": reply.text}), "audio": None}
    try:
        reply.audio.decode()
    except InputError:
        # Left as it is, for `score` to report with all the others or to count as silence.
        if isinstance(reply.audio.source, Path):
            return {"json": json.dumps({"text": reply.text, "path": str(reply.audio.source)}), "audio": None}
    return {"json": json.dumps({"text": reply.text}), "audio": reply.audio.read()}


def _unpacked(row: dict[str, Any]) -> Reply | None:
    reply = json.loads(row["json"])
    if reply is None:
        return None
    audio = reply.get("path", row["audio"])
    return Reply(reply["text"], None if audio is None else Clip.of(audio))
