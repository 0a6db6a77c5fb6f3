"""`analyse effects`: each token's effect on a shift, by propensity matching (Tables 3 to 6, Figure 2)."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Block, Plot, Text, new_figure
from curate.modeling.catalogue import make_task
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.examples import Examples
from curate.modeling.studies.cohorts import require_groups
from curate.modeling.studies.contrasts import false_discovery
from curate.modeling.studies.findings import (
    SIGNIFICANCE,
    SMALL_CELL,
    SUPPRESSED,
    Findings,
    p_text,
    tabulate,
    tally,
)
from curate.modeling.studies.shift.context import Context
from curate.modeling.studies.shift.histories import Histories
from curate.modeling.studies.shift.matching import STRATA, Matching
from curate.schemas import CurateError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN, _PLOTTED, _MIXED = 35, 6, 10
_HEADERS = {
    "token": "Token",
    "count": "Users",
    "coverage": "Coverage",
    "raw_effect": "Raw",
    "effect": "Effect",
}
_HEADERS |= {"z": "z", "chi2": "χ²", "q": "q"}
_CAUTION = (
    "These are associations, adjusted for earlier words and nothing else. They do not show that a word causes "
    "anything, and they are no basis for filtering posts or people."
)


@dataclass(frozen=True)
class Effects:
    """A finished matching. `table` has a row a token, numbered as in `histories`."""

    examples: Examples
    histories: Histories
    matching: Matching
    table: pd.DataFrame


def estimate_effects(release: Release, *, min_authors: int = 11, seed: int = 0) -> Effects:
    """Match on every word and pair of words that `min_authors` used before the anchor of a `shift` cohort."""
    if min_authors < SMALL_CELL:
        raise CurateError(
            f"A token that fewer than {SMALL_CELL} authors use could identify them. Raise --min-authors."
        )
    examples = make_task("shift").examples(release)
    require_groups(examples)
    histories = Histories.of(examples, fewest=min_authors)
    if not histories.names:
        raise CurateError(
            f"No word is used by {min_authors:,} authors before the anchor. Use a larger cohort."
        )
    matching = Matching(histories, seed=seed)
    table, raw = matching.counts.estimates(), matching.counts.pooled().estimates()
    table.insert(0, "token", histories.names)
    doubtful = table.index[table["p"] < SIGNIFICANCE]
    table.loc[doubtful, "p"] = np.array([matching.counts.exact_p(token) for token in doubtful], dtype=float)
    table = table.assign(q=false_discovery(table["p"]), raw_effect=raw["effect"], raw_z=raw["z"])
    return Effects(examples, histories, matching, table.assign(raw_q=false_discovery(raw["p"])))


def analyse_effects(release: Release, *, min_authors: int = 11, seed: int = 0) -> Findings:
    """Estimate how much likelier a shift is for a token's users than for authors with a like history.

    `tables["tokens"]` has every token. The other tables look into the strongest of the significant ones.
    """
    effects = estimate_effects(release, min_authors=min_authors, seed=seed)
    table = effects.table.sort_values("p", kind="stable")
    significant = table[table["q"] < SIGNIFICANCE]
    raising, lowering = (significant[sign * significant["effect"] > 0].head(_SHOWN) for sign in (1, -1))
    explained = table[(table["raw_q"] < SIGNIFICANCE) & (table["q"] >= SIGNIFICANCE)]
    listed = significant[significant.index.isin([*raising.index, *lowering.index])]
    contexts = dict(
        zip(listed["token"], Context.each(effects.matching, listed.index.to_numpy()), strict=True)
    )
    balance = pd.DataFrame([{"token": name, **one.balance()} for name, one in contexts.items()])
    leads = pd.DataFrame([{"token": name, **contexts[name].leads()} for name in raising["token"][:_PLOTTED]])
    strata, mixed = _strata(effects, listed), _mixed(effects)
    cases, controls = require_groups(effects.examples)

    def ranked(title: str, rows: pd.DataFrame, note: str = "") -> list[Block]:
        return [tabulate(title, rows, _HEADERS, note)] if len(rows) else []

    note = (
        "Effect is the difference in the share of cases between users and others, averaged over the strata that "
        "have both; Raw is the same with no matching. Coverage is the share of authors in those strata."
    )
    return Findings.of(
        release,
        "Effects of tokens on a shift",
        f"{len(table):,} words and pairs, in the posts of {cases:,} cases and {controls:,} controls. "
        f"{(table['raw_q'] < SIGNIFICANCE).sum():,} have a raw association, and {len(significant):,} a matched "
        f"effect, at a false-discovery rate of {SIGNIFICANCE}. {table['p'].isna().sum():,} could not be tested.",
        {
            "Effects": [
                Text(_CAUTION, "warning"),
                *_volume_warning(effects.histories),
                *ranked("Tokens that go with more shifts", raising, note),
                *ranked("Tokens that go with fewer", lowering),
                *ranked(
                    "Raw associations that matching does not bear out", explained.nsmallest(_MIXED, "raw_q")
                ),
            ],
            "Strata": _strata_blocks(strata, mixed),
            "Balance and context": _context_blocks(balance, leads),
            "Left out": tally(effects.examples.counts),
        },
        {
            "tokens": table.reset_index(drop=True),
            "strata": strata,
            "mixed": mixed,
            "balance": balance,
            "leads": leads,
        },
    )


def _volume_warning(histories: Histories) -> list[Block]:
    lengths = np.diff(histories.starts)
    cases, controls = (lengths[histories.outcome == level] for level in (1, 0))
    if not stats.mannwhitneyu(cases, controls).pvalue < 0.01:
        return []
    message = (
        f"Cases wrote a median of {np.median(cases):,.0f} sentences and controls {np.median(controls):,.0f}. Whoever "
        "writes more uses more tokens, and earlier words adjust for that only in part: see the balance of volume."
    )
    return [Text(message, "warning")]


def _strata(effects: Effects, listed: pd.DataFrame) -> pd.DataFrame:
    counts, at = effects.matching.counts, listed.index.to_numpy()
    table = pd.DataFrame(
        {
            "token": listed["token"].repeat(STRATA).to_numpy(),
            "stratum": np.tile(np.arange(1, STRATA + 1), len(at)),
        }
    )
    for name, size, cases in (
        ("users", counts.users, counts.user_cases),
        ("others", counts.others, counts.other_cases),
    ):
        share = ratio(cases[at], np.where(size[at] >= SMALL_CELL, size[at], 0))
        table[f"cases_in_{name}"] = share.ravel()
    return table.assign(effect=table["cases_in_users"] - table["cases_in_others"])


def _mixed(effects: Effects) -> pd.DataFrame:
    """Tokens with a stratum of each sign at p < 0.05, as the paper lists them, by the weaker of the two."""
    counts = effects.matching.counts
    z = ratio(counts.gaps, np.sqrt(counts.variances), 0) * (
        np.minimum(counts.users, counts.others) >= SMALL_CELL
    )
    weaker = pd.Series(2 * stats.norm.sf(np.minimum(z.max(axis=1), -z.min(axis=1))))
    rows = []
    tokens = weaker[weaker < SIGNIFICANCE].nsmallest(_MIXED).index.to_numpy()
    for token, context in zip(tokens, Context.each(effects.matching, tokens), strict=True):
        for stratum in (z[token].argmax(), z[token].argmin()):
            rows.append(
                [
                    effects.histories.names[token],
                    stratum + 1,
                    counts.gaps[token, stratum],
                    context.marks_of(stratum),
                ]
            )
    return pd.DataFrame(rows, columns=["token", "stratum", "effect", "earlier"])


def _strata_blocks(strata: pd.DataFrame, mixed: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    if plotted := strata.dropna(subset="effect")["token"].unique()[:_PLOTTED].tolist():
        blocks.append(
            Plot("Share of cases in each stratum", partial(_by_stratum, strata, plotted), SUPPRESSED)
        )
    if len(mixed):
        headers = {
            "token": "Token",
            "stratum": "Stratum",
            "effect": "Effect",
            "earlier": "Earlier tokens of the stratum",
        }
        note = (
            f"Each stratum has p < {p_text(SIGNIFICANCE)} with no correction. Among thousands of tokens, chance alone "
            "gives such pairs: treat them as leads."
        )
        blocks.append(tabulate("Tokens whose effect changes sign", mixed, headers, note))
    return blocks


def _context_blocks(balance: pd.DataFrame, leads: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    if len(balance):
        headers = {
            f"{what}_{when}": f"{what.capitalize()} {when}"
            for what in ("mean", "largest", "volume")
            for when in ("before", "after")
        }
        note = (
            "Between users and others, in the earlier tokens that go most with the outcome, and in the total amount "
            "written. Above about 0.25 after matching, some of the effect may be confounding."
        )
        blocks.append(
            tabulate("Standardised differences", balance[:_SHOWN], {"token": "Token", **headers}, note)
        )
    if len(leads):
        headers = {
            "token": "Token",
            "in_cases": "In cases",
            "in_controls": "In controls",
            "tau": "Kendall's tau",
        }
        blocks.append(tabulate("Earlier tokens that foretell its use", leads, headers))
    return blocks


def _by_stratum(strata: pd.DataFrame, tokens: list[str]) -> "Figure":
    across = min(3, len(tokens))
    down = -(-len(tokens) // across)
    figure = new_figure(0.8 + 2.8 * across, 0.7 + 2 * down)
    for place, token in enumerate(tokens, start=1):
        axes, own = figure.add_subplot(down, across, place), strata[strata["token"] == token]
        for side in ("others", "users"):
            axes.plot(own["stratum"], own[f"cases_in_{side}"], marker="o", markersize=3, label=side)
        axes.set(title=token, ylim=(-0.03, 1.03), xticks=range(1, STRATA + 1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    figure.supxlabel("Stratum, from the least to the most likely to use the token", fontsize=9)
    figure.supylabel("Share of cases", fontsize=9)
    return figure
