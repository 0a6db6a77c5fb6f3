"""`analyse markers`: cases and controls on the 17 measures (Table 2)."""

from curate.curation.release import Release
from curate.curation.report import Text
from curate.modeling.catalogue import make_task
from curate.modeling.studies.cohorts import require_groups
from curate.modeling.studies.contrasts import contrast, effect_plot
from curate.modeling.studies.features import lacks_line, unmet
from curate.modeling.studies.findings import SIGNIFICANCE, SUPPRESSED, Findings, tabulate, tally
from curate.modeling.studies.shift.measures import FAMILIES, NEEDS, measure, styles


def analyse_markers(release: Release) -> Findings:
    """Compare the authors of a `shift` cohort on what they wrote before its anchor."""
    examples = make_task("shift").examples(release)
    cases, controls = require_groups(examples)
    table = contrast(measure(examples, styles(examples).mean(axis=0)), examples.y == 1)
    table.insert(0, "family", [family for family, names in FAMILIES.items() for _ in names])
    tests = table["p"].count()
    table["corrected_p"] = (table["p"] * tests).clip(upper=1)
    headers = {"family": "Family", "measure": "Measure", "controls": "Controls", "cases": "Cases", "z": "z"}
    note = (
        f"z is the rank-sum test's, above 0 where cases are higher. Bonferroni's correction is for {tests} tests. "
        f"Lengths are in words and velocity in minutes. {SUPPRESSED}"
    )
    lacking = lacks_line(unmet(examples.corpus, table["measure"], NEEDS))
    return Findings.of(
        release,
        "Markers of a shift to a crisis community",
        f"{cases:,} cases and {controls:,} controls, before the anchor. "
        f"{(table['corrected_p'] < SIGNIFICANCE).sum()} of {tests} measures differ after correction.",
        {
            "Measures": [
                *([Text(lacking, "warning")] if lacking else []),
                tabulate("Means over authors", table, headers | {"corrected_p": "Corrected p"}, note),
                effect_plot("Effect sizes", table, "corrected_p", "cases"),
            ],
            "Left out": tally(examples.counts),
        },
        {"measures": table},
    )
