"""The script that `evaluate.load` reads."""

from aeq_metric import evaluate_module


class AeqTone(evaluate_module.AeqMetric):
    """Do a voice assistant's replies follow the tone in which the user spoke?"""

    stages = ("validity", "tone")
