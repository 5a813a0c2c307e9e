"""Where instances come from: a file per source."""
