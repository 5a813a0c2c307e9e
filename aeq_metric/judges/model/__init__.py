"""A chat model as a judge."""
