"""Agreement among all the raters, in each pair, and in a growing group."""

from collections.abc import Iterator

import krippendorff
import numpy as np

from curate.curation.agreement import coefficients
from curate.curation.agreement.bootstrap import estimate
from curate.curation.agreement.coded import Coded
from curate.curation.agreement.coefficients import Statistic
from curate.curation.agreement.results import Coefficient, Group
from curate.curation.agreement.scale import SETS, Ints
from curate.curation.agreement.settings import AgreementSettings

MAX_PAIRED_RATERS = 100
MAX_GROUP = 10
_PACKAGE_CELLS = 10_000_000  # The package holds several arrays of items by answers by answers.


def overall(coded: Coded, settings: AgreementSettings) -> dict[str, Coefficient]:
    """Every coefficient that suits the question's level. `alpha` is the one at that level."""
    (counts, _), scale = coded.patterns, coded.scale
    metrics = dict.fromkeys([scale.level, *(SETS if scale.level in SETS else ()), "nominal"])
    statistics = {f"alpha_{metric}": coefficients.alpha(counts, scale, metric) for metric in metrics}
    statistics["fleiss_kappa"] = coefficients.fleiss_kappa(counts, scale, "nominal")
    if scale.ordered:
        statistics["fleiss_kappa_quadratic"] = coefficients.fleiss_kappa(counts, scale, "quadratic")
    statistics["gwet_ac1"] = coefficients.gwet_ac(counts, scale, "nominal")
    for metric in ("linear", "quadratic", "ordinal") if scale.ordered else ():
        if metric != "ordinal" or scale.level == "ordinal":
            statistics[f"gwet_ac2_{metric}"] = coefficients.gwet_ac(counts, scale, metric)
    statistics["percent_agreement"] = coefficients.percent_agreement(counts, scale)

    found = estimate_for(coded, statistics, settings)
    for metric in metrics:
        found[f"alpha_{metric}"] = _from_package(found[f"alpha_{metric}"], coded, metric)
    return {"alpha": found[f"alpha_{scale.level}"], **found}


def alpha_of(coded: Coded, settings: AgreementSettings) -> Coefficient:
    """Alpha alone, at the question's level."""
    level = coded.scale.level
    statistic = coefficients.alpha(coded.patterns[0], coded.scale, level)
    return _from_package(estimate_for(coded, {"alpha": statistic}, settings)["alpha"], coded, level)


def estimate_for(
    coded: Coded, statistics: dict[str, Statistic], settings: AgreementSettings
) -> dict[str, Coefficient]:
    """Estimate statistics of the patterns of `coded`, on the items that have any rating."""
    rated = coded.sizes > 0
    author = None if coded.author is None else coded.author[rated]
    return estimate(statistics, coded.patterns[1][rated], author, settings)


def _from_package(ours: Coefficient, coded: Coded, metric: str) -> Coefficient:
    """Report the value that reviewers can check: the `krippendorff` package's, where it has one."""
    (counts, pattern), scale = coded.patterns, coded.scale
    if metric != "nominal":
        counts = counts[:, : scale.size]
    used = np.flatnonzero(counts.any(axis=0))
    if metric in SETS or ours.value is None or len(pattern) * len(used) ** 2 > _PACKAGE_CELLS:
        return ours
    value = float(
        krippendorff.alpha(
            value_counts=counts[:, used].astype(np.int64)[pattern],
            value_domain=used if metric == "nominal" else scale.values[used],
            level_of_measurement=metric,  # type: ignore[arg-type]
        )
    )
    ends = [end for end in (ours.low, value, ours.high) if end is not None]
    return Coefficient(value=value, low=min(ends), high=max(ends), reason=ours.reason)


def pairs(coded: Coded, settings: AgreementSettings) -> tuple[Group, ...]:
    """Cohen's kappas, alpha and percent agreement for each two raters who share an item."""
    scale, found = coded.scale, []
    one_hot = np.eye(len(scale.answers))
    for ours, theirs in _shared(coded):
        cells, pattern = np.unique(
            coded.answer[ours] * len(one_hot) + coded.answer[theirs], return_inverse=True
        )
        first, second = one_hot[cells // len(one_hot)], one_hot[cells % len(one_hot)]
        statistics = {"cohen_kappa": coefficients.cohen_kappa(first, second, scale, "nominal")}
        for metric in ("linear", "quadratic") if scale.ordered else ():
            statistics[f"cohen_kappa_{metric}"] = coefficients.cohen_kappa(first, second, scale, metric)
        statistics["alpha"] = coefficients.alpha(first + second, scale, scale.level)
        statistics["percent_agreement"] = coefficients.percent_agreement(first + second, scale)
        author = None if coded.author is None else coded.author[coded.item[ours]]
        found.append(
            Group(
                raters=(coded.raters[coded.rater[ours[0]]], coded.raters[coded.rater[theirs[0]]]),
                items=len(ours),
                coefficients=estimate(statistics, pattern, author, settings),
            )
        )
    return tuple(found)


def _shared(coded: Coded) -> Iterator[tuple[Ints, Ints]]:
    """For each pair of the busiest raters, the places of their ratings of the items that they share."""
    if len(coded.raters) > MAX_PAIRED_RATERS:
        busiest = np.argsort(-np.bincount(coded.rater), kind="stable")[:MAX_PAIRED_RATERS]
        wanted = np.isin(np.arange(len(coded.raters)), busiest)
    else:
        wanted = np.ones(len(coded.raters), dtype=bool)
    ends = np.cumsum(coded.sizes)
    for rater in np.flatnonzero(wanted):
        # An item's ratings run by rater, so those that follow this rater's are the later raters'.
        own = coded.by_rater[rater]
        following = ends[coded.item[own]] - own - 1
        ours = np.repeat(own, following)
        theirs = ours + 1 + np.arange(len(ours)) - np.repeat(np.cumsum(following) - following, following)
        order = np.argsort(coded.rater[theirs], kind="stable")
        for part in np.split(order, np.flatnonzero(np.diff(coded.rater[theirs[order]])) + 1):
            if len(part) and wanted[coded.rater[theirs[part[0]]]]:
                yield ours[part], theirs[part]


def growing_groups(coded: Coded, among: tuple[Group, ...], settings: AgreementSettings) -> tuple[Group, ...]:
    """Gaur et al.'s (2021) table: the rater with the best mean pairwise alpha, joined by the others in turn.

    The others join in the order of their names, as in the paper.
    """
    alphas: dict[str, list[tuple[float, int]]] = {}
    for pair in among:
        if (value := pair.coefficients["alpha"].value) is not None:
            for rater in pair.raters:
                alphas.setdefault(rater, []).append((value, pair.items))
    if len(alphas) < 3:
        return ()
    best = max(alphas, key=lambda r: sum(a * n for a, n in alphas[r]) / sum(n for _, n in alphas[r]))
    order = [best, *(rater for rater in coded.raters if rater != best)][:MAX_GROUP]
    found = []
    for size in range(2, len(order) + 1):
        group = coded.only(np.isin(coded.raters, order[:size])[coded.rater])
        alpha = alpha_of(group, settings)
        found.append(Group(raters=tuple(order[:size]), items=group.compared, coefficients={"alpha": alpha}))
    return tuple(found)
