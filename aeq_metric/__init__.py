"""AEQ-Bench's metrics: how replies are collected and judged."""
