"""Where the disagreement lies: in which levels, between which answers, and on which items."""

import numpy as np

from curate.curation.agreement import coefficients
from curate.curation.agreement.coded import Coded
from curate.curation.agreement.groups import estimate_for
from curate.curation.agreement.results import Coefficient, Coincidences, Confusion, Dispute, LevelAgreement
from curate.curation.agreement.scale import Floats
from curate.curation.agreement.settings import AgreementSettings
from curate.guidelines import section
from curate.schemas import SET_SEPARATOR, Question, Unit

MAX_LEVELS = 40  # More than these are measurements or codes, not levels that a codebook tells apart.
MAX_CONFUSIONS = 5
MAX_MATRIX = 12


def _section(question: Question, name: str) -> str | None:
    """Levels that were only inferred from a file have no definition, and so no codebook."""
    defined = any(level.definition for level in question.levels)
    return section(question.name, name) if defined else None


def by_level(
    coded: Coded, question: Question, unit: Unit, settings: AgreementSettings
) -> tuple[LevelAgreement, ...]:
    """Each level against all the others. For a set, each member as present or absent."""
    (counts, pattern), scale = coded.patterns, coded.scale
    names = [level.name for level in question.levels_for(unit)]
    if len(names) > MAX_LEVELS:
        return ()
    chosen = (
        counts @ scale.members(names)
        if question.kind == "set"
        else counts[:, [*map(scale.answers.index, names)]]
    )
    statistics = {}
    for at, column in enumerate(chosen.T):
        either = np.column_stack([column, counts.sum(axis=1) - column])
        statistics[f"alpha {at}"] = coefficients.alpha(either, scale, "nominal")
        statistics[f"specific {at}"] = coefficients.specific_agreement(either)
    found, uses = estimate_for(coded, statistics, settings), np.bincount(pattern) @ chosen
    unused = Coefficient(reason="Nobody chose this level.")
    return tuple(
        LevelAgreement(
            level=name,
            ratings=int(uses[at]),
            alpha=found[f"alpha {at}"] if uses[at] else unused,
            specific=found[f"specific {at}"] if uses[at] else unused,
            section=_section(question, name),
        )
        for at, name in enumerate(names)
    )


def _coincidences(coded: Coded) -> Floats:
    counts, pattern = coded.patterns
    sizes = counts.sum(axis=1)
    weighted = counts * (np.bincount(pattern) * (sizes > 1) / np.maximum(sizes - 1, 1))[:, None]
    matrix: Floats = weighted.T @ counts - np.diag(weighted.sum(axis=0))
    return matrix


def coincidences(coded: Coded) -> Coincidences:
    """How often each answer met each other on the same item."""
    matrix = _coincidences(coded)
    kept = np.sort(np.argsort(-matrix.sum(axis=1), kind="stable")[:MAX_MATRIX])
    counts = np.abs(matrix[np.ix_(kept, kept)]).round(6)
    return Coincidences(levels=tuple(coded.scale.answers[at] for at in kept), counts=counts.tolist())


def confusions(coded: Coded, question: Question) -> tuple[Confusion, ...]:
    """The pairs of answers that account for most of the disagreement."""
    (counts, pattern), apart = coded.patterns, np.triu(_coincidences(coded), 1)
    found = []
    for cell in np.argsort(-apart, axis=None, kind="stable")[: min(MAX_CONFUSIONS, np.count_nonzero(apart))]:
        row, column = divmod(int(cell), len(apart))
        one, other = coded.scale.answers[row], coded.scale.answers[column]
        differing = {one, other}
        if question.kind == "set":
            differing = set(one.split(SET_SEPARATOR)) ^ set(other.split(SET_SEPARATOR))
        found.append(
            Confusion(
                levels=(one, other),
                items=int(np.bincount(pattern) @ (counts[:, row] * counts[:, column] > 0)),
                share=apart[row, column] / apart.sum(),
                sections=tuple(
                    filter(None, (_section(question, n) for n in question.names if n in differing))
                ),
            )
        )
    return tuple(found)


def disputed(coded: Coded, top: int) -> tuple[Dispute, ...]:
    """The items whose ratings lie furthest apart. An off-scale answer is as far from a level as can be."""
    (counts, pattern), scale = coded.patterns, coded.scale
    distances = 1 - np.eye(len(scale.answers))
    if scale.level != "nominal":
        distances[: scale.size, : scale.size] = scale.distances("linear" if scale.ordered else scale.level)
    sizes = counts.sum(axis=1)
    spread = (((counts @ distances) * counts).sum(axis=1) / np.maximum(sizes * (sizes - 1), 1)).round(9)[
        pattern
    ]
    return tuple(
        Dispute(
            item=coded.items[item],
            distance=spread[item],
            votes={
                answer: int(n) for answer, n in zip(scale.answers, counts[pattern[item]], strict=True) if n
            },
        )
        for item in np.lexsort((-coded.sizes, -spread))[:top]
        if spread[item] > 0
    )
