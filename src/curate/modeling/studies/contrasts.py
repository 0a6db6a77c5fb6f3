"""Two groups of authors compared on many measures."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.report import Plot, new_figure
from curate.modeling.studies.findings import SIGNIFICANCE, SMALL_CELL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: A 95% interval reaches this many standard errors to each side.
Z95 = 1.959964
_COLUMNS = ["measure", "cases", "controls", "g", "g_low", "g_high", "t", "z", "p"]


def contrast(measures: pd.DataFrame, is_case: np.ndarray) -> pd.DataFrame:
    """For each column: the groups' means, Hedges' g, Welch's t, and the rank-sum test's z and p.

    Positive values mean more in the cases. The p-value is the rank test's, because a rate that is zero for
    most authors makes a t-test find differences that are not there. Missing values are left out.
    """
    rows = []
    for name in measures:
        values = measures[name].to_numpy(float)
        cases, controls = (values[side & ~np.isnan(values)] for side in (is_case, ~is_case))
        enough = min(len(cases), len(controls)) >= SMALL_CELL
        rows.append({"measure": name, **(_compared(cases, controls) if enough else {})})
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[1:], float))


def _compared(cases: np.ndarray, controls: np.ndarray) -> dict[str, float]:
    means = {"cases": cases.mean(), "controls": controls.mean()}
    m, n, both = len(cases), len(controls), np.r_[cases, controls]
    if not np.ptp(both):
        return means
    ranks = stats.rankdata(both)
    z = (ranks[:m].sum() - m * ranks.mean()) / np.sqrt(m * n / (m + n) * ranks.var(ddof=1))
    found = {**means, "z": z, "p": 2 * stats.norm.sf(abs(z))}
    gap, one, other = cases.mean() - controls.mean(), cases.var(ddof=1), controls.var(ddof=1)
    if one + other > 0:
        g = gap / np.sqrt(((m - 1) * one + (n - 1) * other) / (m + n - 2)) * (1 - 3 / (4 * (m + n) - 9))
        reach = Z95 * np.sqrt((m + n) / (m * n) + g**2 / (2 * (m + n)))
        found |= {"g": g, "g_low": g - reach, "g_high": g + reach, "t": gap / np.sqrt(one / m + other / n)}
    return found


def false_discovery(p_values: np.ndarray | pd.Series) -> np.ndarray:
    """Benjamini and Hochberg's q-values, over the p-values that are defined."""
    q = np.array(p_values, dtype=float)
    defined = ~np.isnan(q)
    q[defined] = stats.false_discovery_control(q[defined])
    return q


def effect_plot(title: str, table: pd.DataFrame, corrected: str, higher: str) -> Plot:
    """Each measure's effect size with its interval."""
    note = f"A filled mark is significant at {SIGNIFICANCE} after correction. The 95% intervals are not corrected."
    return Plot(title, partial(_effects, table.dropna(subset="g"), corrected, higher), note)


def _effects(table: pd.DataFrame, corrected: str, higher: str) -> "Figure":
    figure = new_figure(5.4, 0.9 + 0.2 * len(table))
    axes, rows = figure.subplots(), np.arange(len(table))
    axes.axvline(0, color="0.7", linewidth=0.8)
    axes.hlines(rows, table["g_low"], table["g_high"])
    faces = ["C0" if p < SIGNIFICANCE else "white" for p in table[corrected]]
    axes.scatter(table["g"], rows, c=faces, edgecolors="C0", zorder=3)
    axes.set_yticks(rows, table["measure"])
    axes.set(xlabel=f"Hedges' g (above 0: more in {higher})", ylim=(len(table) - 0.3, -0.7))
    return figure
