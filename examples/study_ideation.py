"""Roy et al. (2020) on a synthetic cohort: events, the peaks before them, and regional rates.

python examples/study_ideation.py FOLDER
"""

import sys
from pathlib import Path

from curate.curation.simulation import simulate_ideation, simulate_regions, synthetic_release
from curate.modeling import Protocol, studies, train

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "ideation-study")
release = synthetic_release(folder / "release", simulate_ideation(authors=60, posts=60))
halves = Protocol(folds=2)
run = train(release.path, folder / "run", task="ideation", protocol=halves)

posts, rates = simulate_regions(regions=20, authors=20)
regional = synthetic_release(folder / "regional", posts)
rates.to_csv(folder / "rates.csv", index=False)

found = {
    "events": studies.analyse_events(release, by=["sex"], attempt="attempt", protocol=halves),
    "peaks": studies.analyse_peaks(release, protocol=halves),
    "regions": studies.analyse_regions(regional, run=run.path, rates=folder / "rates.csv"),
}
for name, findings in found.items():
    findings.write(folder / name)
    print(findings.report.summary)
print(found["regions"].tables["tests"].round(3).to_string(index=False))
