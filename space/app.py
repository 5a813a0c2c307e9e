"""What a Hugging Face Space runs: the app, on the folders in `results/` beside it, or on the demo."""

import os
import sys
from pathlib import Path

from aeq_space.commands import main

if __name__ == "__main__":
    results = Path(__file__).parent / "results"
    folders = sorted(str(summary.parent) for summary in results.glob("*/summary.json"))
    # A Space reaches the app from outside its container, and says where through Gradio's variables.
    host = os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1")
    sys.argv[1:1] = ["space", "--host", host, *folders]
    main()
