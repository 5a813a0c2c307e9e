"""What a command does, from the files that it is given to the folder that it leaves. Nothing here prints."""

SPECS = (
    "openai:MODEL, realtime:MODEL, live:MODEL, gemini-live:MODEL, hf:REPO_OR_FOLDER, "
    "python:module:function or cascade"
)
