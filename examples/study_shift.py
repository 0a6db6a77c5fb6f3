"""De Choudhury et al. (2016) on a synthetic cohort, in which 'nightshift' is merely confounded.

python examples/study_shift.py FOLDER
"""

import sys
from pathlib import Path

from curate.curation.simulation import simulate_shift, synthetic_release
from curate.modeling import Protocol, studies

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "shift-study")
release = synthetic_release(folder / "release", simulate_shift())

found = {
    "markers": studies.analyse_markers(release),
    "fits": studies.analyse_fits(release, protocol=Protocol(folds=2)),
    "effects": studies.analyse_effects(release),
    "themes": studies.analyse_themes(release),
}
for name, findings in found.items():
    findings.write(folder / name)
    print(findings.report.summary)

tokens = found["effects"].tables["tokens"].set_index("token")
print(tokens.loc[["adrift", "counselling", "nightshift"], ["raw_effect", "raw_q", "effect", "q"]].round(3))
