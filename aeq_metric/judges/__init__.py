"""Judges: what turns a reply into a verdict."""
