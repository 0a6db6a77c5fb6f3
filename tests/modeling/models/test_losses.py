from math import exp, log

import pytest
import torch

from curate.modeling.models.neural.losses import focal, soft_ordinal, symptom_loss, uncertainty_weighted

LOGITS = torch.tensor([[0.1, 0.2, 0.3, 0.4]]).log()


def test_soft_ordinal():
    # With alpha = ln 2 and the target 1, the soft label is (1/2, 1, 1/2, 1/4) / 2.25.
    expected = -(2 * log(0.1) + 4 * log(0.2) + 2 * log(0.3) + log(0.4)) / 9
    assert soft_ordinal(LOGITS, torch.tensor([1]), log(2)).item() == pytest.approx(expected)
    assert soft_ordinal(LOGITS, torch.tensor([1]), 50).item() == pytest.approx(-log(0.2))


def test_focal():
    assert focal(LOGITS, torch.tensor([3]), 2).item() == pytest.approx(0.36 * -log(0.4))


def test_symptom_loss_skips_missing_labels():
    logits = torch.tensor([[0.8, 0.4], [0.5, 0.9], [0.3, 0.3]]).logit()
    targets = torch.tensor([[1, 0], [1, torch.nan], [torch.nan, torch.nan]])
    expected = -(log(0.8) + log(0.6) + log(0.5)) / 2
    assert symptom_loss(logits, targets, torch.ones(3)).item() == pytest.approx(expected)


def test_uncertainty_weighting():
    # Sigmas of 2 and e: 4 / 8 + 3 / (2 e^2) + log 2e.
    found = uncertainty_weighted(torch.tensor([4.0, 3.0]), torch.tensor([log(2), 1.0]))
    assert found.item() == pytest.approx(0.5 + 1.5 / exp(2) + log(2) + 1)
