"""The script that `evaluate.load` reads."""

from aeq_metric import evaluate_module


class AeqDelivery(evaluate_module.AeqMetric):
    """Does a voice assistant's spoken reply sound right?"""

    stages = ("validity", "delivery")
