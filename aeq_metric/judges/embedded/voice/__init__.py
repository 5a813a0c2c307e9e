"""The embedded judge's ear: a reply's tone against its voice's own, its pace, melody and pauses, and its scores."""

from .criteria import delivery, fine_delivery
from .hearing import hear, revision
from .tones import against, voice_of

__all__ = ["against", "delivery", "fine_delivery", "hear", "revision", "voice_of"]
