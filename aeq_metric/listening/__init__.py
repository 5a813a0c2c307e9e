"""What is in a reply's audio: whether it holds speech, how that sounds, and its words."""

from .listener import listen, transcribe
from .transcription import recogniser

__all__ = ["listen", "recogniser", "transcribe"]
