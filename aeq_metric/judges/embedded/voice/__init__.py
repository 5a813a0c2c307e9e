"""The embedded judge's ear: a reply's tone of voice, pace, melody and pauses, and its delivery scores."""

from ....listening.acoustics.pitch import pitch_contour
from .criteria import delivery, fine_delivery
from .hearing import hear, revision

__all__ = ["delivery", "fine_delivery", "hear", "pitch_contour", "revision"]
