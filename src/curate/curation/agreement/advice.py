"""Turning one question's figures into what a coordinator should do next."""

import math
from collections.abc import Iterator

from curate.curation.agreement.bootstrap import FEWEST
from curate.curation.agreement.results import Change, Coefficient, QuestionAgreement, RaterProfile

# Krippendorff's customary bounds, for relying on data and for drawing tentative conclusions from it.
RELIABLE, TENTATIVE = 0.8, 0.667
MAX_RATERS_NAMED = 5


def answer_name(answer: str) -> str:
    """An answer as a reader sees it: the empty set needs a name."""
    return answer or "(none)"


def more_items(alpha: Coefficient, compared: int, width: float) -> int | None:
    """The further items, like those so far, that would narrow the interval to `width`."""
    if alpha.low is None or alpha.high is None or alpha.reason:
        return None
    # An interval narrows with the root of the items; one that rests on seeing no disagreement, with the items.
    power = 1 if alpha.value == 1 else 2
    return max(math.ceil(compared * ((alpha.high - alpha.low) / width) ** power) - compared, 0)


def change(now: Coefficient, before: Coefficient) -> Change:
    """The difference of two rounds' alphas. Its interval adds their margins in quadrature, as if independent."""
    if now.value is None or now.low is None or now.high is None:
        return Change(previous=before, difference=Coefficient(reason=now.reason))
    if before.value is None or before.low is None or before.high is None:
        return Change(previous=before, difference=Coefficient(reason=before.reason))
    value = now.value - before.value
    low = value - math.hypot(now.value - now.low, before.high - before.value)
    high = value + math.hypot(now.high - now.value, before.value - before.low)
    return Change(previous=before, difference=Coefficient(value=value, low=low, high=high))


def advise(found: QuestionAgreement, width: float) -> Iterator[str]:
    """What the figures suggest, the most important first. A rater is named only on clear evidence."""
    alpha = found.alpha
    if alpha.value is None or alpha.low is None or alpha.high is None:
        yield f"Alpha is undefined. {alpha.reason}"
        return
    yield _verdict(alpha.value, alpha.low, alpha.high)
    if found.validation and (joint := found.validation.alpha).value is not None:
        shown = "reaches" if (joint.low or 0) >= TENTATIVE else "is not shown to reach"
        yield f"Among the experts and the team's labels, alpha is {joint.value:.2f}, and {shown} {TENTATIVE}."
    yield from _paradox(found, alpha.value)
    if found.change and _clear(difference := found.change.difference):
        yield f"Alpha has changed by {difference.value:+.2f} since the round before, which is beyond chance."
    if alpha.low < RELIABLE:
        yield from _codebook(found)
    costliest = sorted(found.raters, key=lambda rater: -(rater.alpha_without.value or 0))
    lines = (" ".join(_coaching(rater, found, alpha.value)) for rater in costliest)
    yield from list(filter(None, lines))[:MAX_RATERS_NAMED]
    if found.more_items:
        items = "authors" if found.unit == "author" else "items"
        yield f"About {found.more_items:,} more {items} would narrow alpha's interval to a width of {width:g}."
    if found.suspects and found.suspects.found:
        yield f"Look again at the {found.suspects.found:,} label(s) that the model confidently contradicts."


def _verdict(value: float, low: float, high: float) -> str:
    if low >= RELIABLE:
        return f"Alpha is {value:.2f}, and its whole interval is above {RELIABLE}, the usual bound for reliable labels."
    if low >= TENTATIVE:
        return f"Alpha is {value:.2f}: enough for tentative conclusions, and not shown to reach {RELIABLE}."
    if high < TENTATIVE:
        return f"Alpha is {value:.2f}, and its whole interval is below {TENTATIVE}. Calibrate before labelling more."
    return (
        f"Alpha is {value:.2f}, but its interval reaches below {TENTATIVE}, so reliability is not yet shown."
    )


def _paradox(found: QuestionAgreement, alpha: float) -> Iterator[str]:
    percent, ac1 = (found.coefficients[name].value for name in ("percent_agreement", "gwet_ac1"))
    if found.coincidences is None or percent is None or ac1 is None:
        return
    uses = dict(zip(found.coincidences.levels, map(sum, found.coincidences.counts), strict=True))
    commonest = max(uses, key=uses.__getitem__)
    paired = found.ratings - found.items + found.compared
    share, chance = uses[commonest] / paired, sum(n**2 for n in uses.values()) / paired**2
    if alpha < TENTATIVE and percent >= 0.75 and share >= 0.75:
        yield (
            f"Raters agree {percent:.0%} of the time and AC1 is {ac1:.2f}, yet alpha is low, because "
            f"'{answer_name(commonest)}' is {share:.0%} of the ratings and chance alone would agree {chance:.0%} "
            "of the time. Alpha turns on the rare answers: add items that are likely to have them."
        )


def _codebook(found: QuestionAgreement) -> Iterator[str]:
    if found.confusions and found.confusions[0].items > 1:
        worst = found.confusions[0]
        one, other = map(answer_name, worst.levels)
        where = f" Reread the codebook: {'; '.join(worst.sections)}." if worst.sections else ""
        yield f"Discuss '{one}' against '{other}', which is {worst.share:.0%} of the disagreement.{where}"
    weak = {
        level.level: level.alpha.value
        for level in found.levels
        if level.alpha.value is not None and level.alpha.value < TENTATIVE and level.ratings >= 2 * FEWEST
    }
    if weak and len(found.levels) > 2:
        weakest = min(weak, key=weak.__getitem__)
        yield f"Sharpen the definition of '{weakest}', the level with the least agreement ({weak[weakest]:.2f})."


def _coaching(rater: RaterProfile, found: QuestionAgreement, alpha: float) -> Iterator[str]:
    name, bias = rater.rater, rater.bias.value or 0
    if rater.gold_accuracy.high is not None and rater.gold_accuracy.high < RELIABLE:
        yield f"Go through the gold items with {name}, who matched {rater.gold_accuracy.value:.0%} of them."
    if _clear(rater.bias) and found.level == "ordinal" and abs(bias) >= 0.2:
        yield f"{name} rates {abs(bias):.2f} of a level {'higher' if bias > 0 else 'lower'} than the others."
    elif _clear(rater.bias) and found.level in ("nominal", "masi", "jaccard") and bias >= 0.1:
        yield f"{name} answers '{answer_name(rater.favours or '')}' {bias * 100:.0f} points more often than the others."
    if _clear(rater.drift) and (drift := rater.drift.value or 0) <= -0.1:
        yield f"Check in with {name}, whose agreement fell by {-drift * 100:.0f} points as their work went on."
    without, high = rater.alpha_without.value, found.alpha.high
    if without is not None and high is not None and without > max(high, alpha + 0.03):
        yield f"Without {name}, alpha would be {without:.2f}. Calibrate with them; report the alpha of everyone."


def _clear(found: Coefficient) -> bool:
    """Whether the interval leaves out zero."""
    return found.low is not None and found.high is not None and found.low * found.high > 0
