"""Tasks, encoders, models, evaluation and analyses, all read from a release."""
