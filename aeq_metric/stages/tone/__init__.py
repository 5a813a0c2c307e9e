"""Stage 1: same sentence, same context, different tones. Does the reply follow the tone?"""

from .cells import judge_tone
from .summary import group_accuracies, summarise_tone

__all__ = ["group_accuracies", "judge_tone", "summarise_tone"]
