"""The embedded judge's text side: validity, content, and how well words suit a tone."""

from .affect import feelings, moods
from .criteria import content, tone
from .paper_scales import discrimination, naturalness
from .valid_reply import validity
from .weights import revision

__all__ = ["content", "discrimination", "feelings", "moods", "naturalness", "revision", "tone", "validity"]
