"""A system's replies, read from files or taken from Python code."""

from .reading import Replies, Reply, read_replies

__all__ = ["Replies", "Reply", "read_replies"]
