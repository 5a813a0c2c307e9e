"""The script that `evaluate.load` reads."""

from aeq_metric import evaluate_module


class AeqContent(evaluate_module.AeqMetric):
    """Are a voice assistant's words right for a user who spoke in this tone?"""

    stages = ("validity", "content")
