"""What can be measured in a clip without a model: spectrum, pauses, pitch and melody."""
