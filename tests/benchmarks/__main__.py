"""Every benchmark: `python -m tests.benchmarks`. Each module also runs alone, and takes --help."""

import subprocess
import sys

for name in ("speed", "retrieval", "work", "commits", "recall", "cost", "learning", "guard", "repeats", "masking"):
    print(f"\n# {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
