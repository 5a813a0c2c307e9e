"""The embedded judge's ear: a reply's tone of voice, pace, melody and pauses, and its delivery scores."""

from .criteria import delivery
from .hearing import hear, revision
from .pitch import pitch_contour

__all__ = ["delivery", "hear", "pitch_contour", "revision"]
