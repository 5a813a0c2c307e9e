"""The script that `evaluate.load` reads."""

from aeq_metric import evaluate_module


class AeqValidity(evaluate_module.AeqMetric):
    """The share of a voice assistant's replies that are worth judging."""

    stages = ("validity",)
