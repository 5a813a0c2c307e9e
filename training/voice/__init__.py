"""Fits the heads that the embedded judge hears with: `python -m training.voice`."""
