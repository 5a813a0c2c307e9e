"""Fits the embedded judge's text models: `python -m training.words`."""
