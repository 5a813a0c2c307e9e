"""What every step runs on: the cache, devices, processes and progress."""
