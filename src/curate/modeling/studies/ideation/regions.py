"""`analyse regions`: regions' mean scores against their published rates of suicide (Figure 4)."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Plot, Text, new_figure
from curate.curation.tables import TableOptions, as_text, find_column, parse_numbers, read_table
from curate.curation.tables.values import bad_cells
from curate.modeling.runs.folder import open_run
from curate.modeling.studies.cohorts import one_spelling, post_column
from curate.modeling.studies.findings import SMALL_CELL, Findings, tabulate, tally
from curate.modeling.tasks.base import by_author, with_text
from curate.schemas import CurateError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_REGIONS = 5
_ROLES = {
    "region": ("region", "county", "state", "area"),
    "group": ("group", "age_group", "age", "sex"),
    "rate": ("rate", "age_adjusted_rate", "crude_rate"),
    "deaths": ("deaths",),
    "population": ("population",),
}
#: What statistical offices print in place of a figure that they withhold.
_WITHHELD = r"(?i)suppressed|unreliable|missing|not applicable|[-–*]+"


def rate_ratio(
    scores: np.ndarray, rates: np.ndarray, weights: np.ndarray
) -> tuple[float, float, float, float]:
    """The ratio of rates for one more unit of score, its 95% interval and p, by Poisson regression.

    Weights are populations. Regions differ by more than Poisson noise, so the errors are robust ones (HC3).
    """
    from sklearn.linear_model import PoissonRegressor

    rates, weights = rates / rates.mean(), weights / weights.mean()
    model = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10).fit(
        scores[:, None], rates, weights
    )
    design, expected = np.c_[np.ones(len(scores)), scores], model.predict(scores[:, None])
    pull = design @ np.linalg.inv((design.T * weights * expected) @ design)
    leverage = (pull * design).sum(axis=1) * weights * expected
    error = np.linalg.norm(pull[:, 1] * weights * (rates - expected) / (1 - leverage))
    slope, law = model.coef_[0], stats.t(len(scores) - 2)
    reach = law.ppf(0.975) * error
    return (
        np.exp(slope),
        np.exp(slope - reach),
        np.exp(slope + reach),
        2 * law.sf(abs(slope) / max(error, 1e-12)),
    )


def analyse_regions(
    release: Release,
    *,
    run: str | Path,
    rates: str | Path,
    by: str = "region",
    table: TableOptions | None = None,
) -> Findings:
    """Score a release's authors with a saved `run`, and set each region's mean against a table of `rates`.

    Each author counts once in a region, however much they post.
    """
    published, column = read_rates(Path(rates), table or TableOptions(), by), post_column(release, by)
    posts = with_text(release.posts)
    posts = posts.assign(place=_folded(as_text(posts[column]))).dropna(subset="place")
    # A post with no author stands alone.
    posts = posts.assign(author=posts["author"].fillna(posts["id"]) + "\n" + posts["place"])
    fitted = open_run(run).load()
    examples = by_author(posts, fitted.model.levels)
    scores = pd.Series(1 - fitted.predict(examples)[1][:, 0] if len(examples) else [], dtype=float)
    regions = scores.groupby(examples.table["key"].str.split("\n").str[-1]).agg(authors="size", score="mean")
    matched = published.join(regions, on="place", how="inner")
    kept = matched[
        (matched["authors"] >= SMALL_CELL) & ~(matched["deaths"] < SMALL_CELL) & matched["rate"].notna()
    ]

    rows = []
    for group, own in kept.groupby("group", sort=False):
        if len(own) >= FEWEST_REGIONS and own["score"].std() > 1e-9 and own["rate"].nunique() > 1:
            weights = own["population"] if own["population"].notna().all() else pd.Series(1.0, own.index)
            tau, spread = (
                stats.kendalltau(own["score"], own["rate"]),
                stats.zscore(own["score"].to_numpy(), ddof=1),
            )
            rows.append(
                [group, len(own), *tau, *rate_ratio(spread, own["rate"].to_numpy(), weights.to_numpy())]
            )
    if not rows:
        raise CurateError(
            f"This needs {FEWEST_REGIONS} regions with differing scores and rates, each with {SMALL_CELL} authors and "
            f"{SMALL_CELL} deaths. The release has {len(regions):,} regions, of which {matched['place'].nunique():,} "
            f"are named in {rates} and {kept['place'].nunique():,} are large enough."
        )
    names = ["group", "regions", "tau", "tau_p", "ratio", "ratio_low", "ratio_high", "ratio_p"]
    tests, kept = pd.DataFrame(rows, columns=names), kept[["region", "group", "authors", "score", "rate"]]
    headers = {"group": "Rates of", "regions": "Regions", "tau": "Kendall's tau", "tau_p": "p for tau"}
    left_out = {
        "regions of the release with no row of rates": len(regions) - matched["place"].nunique(),
        f"rows suppressed, having no rate or fewer than {SMALL_CELL} authors or deaths": len(matched)
        - len(kept),
    }
    return Findings.of(
        release,
        "Regional scores and rates",
        f"Mean scores in {kept['region'].nunique():,} regions, against the rates in the table.",
        {
            "Association": [
                Text("An association between regions says nothing about any person in them.", "warning"),
                tabulate(
                    "Scores and rates",
                    tests,
                    headers | {"ratio": "Rate ratio", "ratio_p": "p for the ratio"},
                    "The ratio is for one standard deviation of the regions' scores. No p is corrected.",
                ),
                Plot("Each region", partial(_scatter, kept[kept["group"].isin(tests["group"][:8])])),
            ],
            "Left out": tally(left_out),
        },
        {"tests": tests, "regions": kept.reset_index(drop=True)},
    )


def read_rates(path: Path, options: TableOptions, by: str = "region") -> pd.DataFrame:
    """A row for each region and optional `group`, with a `rate`, or else `deaths` and `population`."""
    roles = _ROLES | {"region": (by, *_ROLES["region"])}
    cells = read_table(path, options, hints=[name for names in roles.values() for name in names])
    found = {
        role: find_column(cells.columns, role, options, source=path, names=names, required=role == "region")
        for role, names in roles.items()
    }
    if not found["rate"] and not (found["deaths"] and found["population"]):
        raise CurateError(
            f"{path} needs a column 'rate', or 'deaths' and 'population'. Name one with --column rate=NAME."
        )
    table = pd.DataFrame({"region": as_text(cells[found["region"]])})
    table["group"] = one_spelling(as_text(cells[found["group"]]).fillna("all")) if found["group"] else "all"
    for role in ("rate", "deaths", "population"):
        table[role] = np.nan
        if found[role]:
            text = as_text(cells[found[role]])
            numbers = parse_numbers(
                text.mask(text.str.fullmatch(_WITHHELD)), source=path, whole=role != "rate"
            )
            table[role] = numbers.to_numpy(float, na_value=np.nan)
            if (bad := table[role] < (role == "population")).any():
                raise bad_cells(text[bad], path, "a number above 0")
    if not found["rate"]:
        table["rate"] = 100_000 * table["deaths"] / table["population"]
    table = table.dropna(subset="region").assign(place=lambda rows: _folded(rows["region"]))
    if (twice := table.duplicated(["place", "group"])).any():
        raise bad_cells(
            table["region"][twice], path, "each region once in each group. Use --column group=NAME"
        )
    return table


def _folded(names: pd.Series) -> pd.Series:
    """Names without case or spacing, and codes without the leading zeros that a spreadsheet drops."""
    spaced = names.str.normalize("NFC").str.casefold().str.replace(r"\s+", " ", regex=True)
    return spaced.str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _scatter(regions: pd.DataFrame) -> "Figure":
    figure = new_figure()
    axes = figure.subplots()
    for group, own in regions.groupby("group", sort=False):
        axes.scatter(own["score"], own["rate"], s=14, label=str(group))
    axes.set(xlabel="Mean score", ylabel="Rate")
    if regions["group"].nunique() > 1:
        axes.legend()
    return figure
