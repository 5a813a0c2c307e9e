"""The local judge: heads on an open language model's hidden states, beside the embedded judge's."""
