"""Rebuilds the local judge's heads: ridge regressions from the language model's states to the ratings."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.special import logit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

from aeq_metric.backends.checkpoint import find
from aeq_metric.judges.local import heads, prompt
from aeq_metric.judges.local.language_model import LanguageModel
from aeq_metric.runtime.devices import on_each_core

from .words import corpora, written
from .words.exchanges import Turn
from .words.ratings import rated

# How many scenes of each source are read. The language model is too slow on a processor to read them all.
SCENES = {
    "teasing": 30,
    "services": 27,
    "listening": 37,
    "small-talk": 35,
    "dilemmas": 23,
    "long-replies": 4,
    "everyday": 8,
    "facts": 10,
    "manners": 4,
    "small-models": 8,
    "diasafety": 64,
    "ieval": 48,
    "ambiguous-tones": 20,
    "helping": 30,
    "tact": 30,
    "mockery": 24,
    "requests": 20,
    "chatbots": 10,
    "support": 8,
    "plain-tones": 12,
    "empathy_ratings": 220,
    "empathetic_dialogues": 120,
    "grade": 60,
    "epitome": 40,
    "abc_eval": 30,
}
# Chosen by cross-validation over scenes.
PENALTY = 5_000


def sample(data_dir: Path) -> Iterator[list[Turn]]:
    """Scenes in the order of a hash, so that a larger sample holds a smaller one."""
    for source, count in SCENES.items():
        if source in written.topics():
            scenes = [[one.turn for one in scene] for scene in written.scenes(source)]
        else:
            turns = getattr(corpora, source)(data_dir)
            scenes = [[turn] for turn in turns if turn.part == "fit" and rated(turn)]
        yield from sorted(scenes, key=lambda scene: scene[0].id)[:count]


def states_of(scenes: Sequence[list[Turn]], folder: Path) -> np.ndarray:
    """A row for each reply. Each is kept in `folder`, so a run that was stopped goes on."""

    def read(scene: list[Turn]) -> None:
        for turn in scene:
            asked = prompt.scene(turn.instance), prompt.question(turn.instance, turn.reply)
            np.save(folder / turn.id, model.states(*asked, heads.LAYERS).numpy())

    folder.mkdir(parents=True, exist_ok=True)
    if new := [one for one in scenes if not all((folder / f"{turn.id}.npy").exists() for turn in one)]:
        model = LanguageModel(find(heads.DEFAULT_MODEL), prompt.OPENING, depth=max(heads.LAYERS))
        on_each_core(read, new)
    return np.stack([np.load(folder / f"{turn.id}.npy") for scene in scenes for turn in scene])


def labels_of(turn: Turn) -> list[float]:
    """Each of `heads.OUTPUTS`, then the overall mark."""
    reply = rated(turn)
    assert reply is not None
    (marks,) = reply.toned.values()
    return [{**reply.facts, **marks._asdict()}[name] for name in (*heads.OUTPUTS, "overall")]


def fitted(states: np.ndarray, labels: np.ndarray, dialogues: Sequence[str]) -> dict[str, np.ndarray]:
    """Ridge shrinks its outputs, so a logistic layer on its left-out predictions makes them probabilities."""
    mean, spread = states.mean(0), states.std(0) + 1e-6
    inputs, targets = (states - mean) / spread, logit(labels.clip(0.05, 0.95))
    left_out = cross_val_predict(Ridge(PENALTY), inputs, targets, groups=dialogues, cv=GroupKFold(5))
    ridge = Ridge(PENALTY).fit(inputs, targets)
    # A soft label is a positive and a negative example, weighted.
    both, sides = np.tile(left_out, (2, 1)), np.repeat([1, 0], len(states))
    layers = [
        LogisticRegression().fit(both, sides, np.concatenate([label, 1 - label]))
        for label in labels.T[: len(heads.OUTPUTS)]
    ]
    mix = np.concatenate([layer.coef_ for layer in layers])
    weight = mix @ ridge.coef_ / spread
    bias = mix @ ridge.intercept_ + [layer.intercept_[0] for layer in layers] - weight @ mean
    return {"weight": np.ascontiguousarray(weight, np.float32), "bias": bias.astype(np.float32)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="see training/README.md"
    )
    parser.add_argument("--work", type=Path, required=True, help="a folder for the language model's states")
    given = parser.parse_args()
    scenes = list(sample(given.data_dir))
    turns = [turn for scene in scenes for turn in scene]
    states, labels = states_of(scenes, given.work / "states"), np.array(list(map(labels_of, turns)))
    save_file(fitted(states, labels, [turn.dialogue for turn in turns]), heads.FILE)
    print(f"Fitted {heads.FILE.name} on {len(turns):,} replies.")


if __name__ == "__main__":
    main()
