"""The local judge: the embedded reading of content, corrected by an open language model."""
