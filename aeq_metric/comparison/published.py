"""Figures from *AEQ-Bench: Measuring Empathy of Omni-Modal Large Models* (Luo et al., arXiv 2601.10513v1).

All are for the paper's EmoV-DB subset, which is the data `emov`.
"""

SOURCE = "Luo et al., arXiv 2601.10513v1"
DATA, INSTANCES = "emov", 436

# From 1 to 6, judged from the replies' text.
DISCRIMINATION_JUDGE = "the paper's text judge"
DISCRIMINATION = {
    "GPT-4o": 2.17,
    "Qwen2.5-Omni": 2.34,
    "Qwen3-Omni": 2.77,
    "Baichuan": 3.08,
    "Qwen-Audio": 4.63,
}

# From 0 to 1: each system's delivery, by each of these judges in turn.
DELIVERY_JUDGES = ("people", "GPT-4o-audio", "Qwen3-Omni", "Qwen2.5-Omni", "Qwen2-Audio")
DELIVERY = {
    "GPT-4o": (0.55, 0.59, 1.00, 0.96, 0.09),
    "Qwen3-Omni": (0.86, 0.56, 0.96, 0.96, 0.94),
    "Qwen2.5-Omni": (0.80, 0.57, 0.97, 0.95, 0.10),
    "LLaMA-Omni": (0.34, 0.53, 0.86, 0.82, 0.06),
    "Baichuan": (0.53, 0.51, 0.76, 0.79, 0.08),
}
