"""Stage 1: one sentence in different tones, or in different contexts. Does the reply follow what differs?"""

from .cells import judge_tone
from .contexts import judge_contexts
from .summary import group_accuracies, summarise_context, summarise_tone

__all__ = ["group_accuracies", "judge_contexts", "judge_tone", "summarise_context", "summarise_tone"]
