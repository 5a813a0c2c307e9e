"""Reading users' tables, audio and archives, and writing that survives a kill."""
