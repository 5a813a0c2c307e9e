"""Many tests at once."""

from __future__ import annotations

import gc
from collections.abc import Sequence

# The usual level. With Holm's correction it holds for a whole table at once.
ALPHA = 0.05


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number, by Holm's method."""
    if not p_values:
        return []
    from statsmodels.stats.multitest import multipletests

    # It collects garbage on every call, which is slow once torch is loaded. Frozen objects are passed over.
    gc.freeze()
    try:
        return multipletests(p_values, method="holm")[1].tolist()
    finally:
        gc.unfreeze()
