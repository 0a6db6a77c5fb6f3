"""The one protocol: splits, fitting, calibration, scores and paired tests."""
