"""Statistics as pure functions: arrays in, numbers out. Nothing here knows a result or calls a model."""
