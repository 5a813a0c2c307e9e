"""The script that `evaluate.load` reads."""

from aeq_metric import evaluate_module


class Aeq(evaluate_module.AeqMetric):
    """Does a voice assistant follow the user's tone, and answer well in words and in voice?"""

    stages = ("tone", "validity", "content", "delivery")
