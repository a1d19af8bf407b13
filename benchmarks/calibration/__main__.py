"""Run the calibration studies: python -m benchmarks.calibration [TOPIC...]"""

import importlib
import sys
from pathlib import Path

topics = sys.argv[1:] or sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
missed = 0
print("| Study | Case | Measure | Value | Target | Replicates |\n|---|---|---|---|---|---|")
for topic in topics:
    module = importlib.import_module(f"benchmarks.calibration.{topic}")
    if not sys.argv[1:] and not hasattr(module, "study"):
        continue  # the studies' shared parts
    for row in module.study(module.REPLICATES, seed=2011):
        met = row["low"] <= row["value"] <= row["high"]
        missed += not met
        value = f"{row['value']:.3g}" + ("" if met else " MISSED")
        target = f"{row['low']:g} to {row['high']:g}"
        cells = [topic, row["case"], row["measure"], value, target, f"{row['replicates']:,}"]
        print("|", " | ".join(cells), "|", flush=True)
sys.exit(1 if missed else 0)
