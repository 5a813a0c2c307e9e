"""The app: see and hear what lies behind a score. It is installed as `aeq_space`."""
