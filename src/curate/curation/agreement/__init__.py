"""Agreement between raters: coefficients with intervals, and what a team should fix."""

from curate.curation.agreement.measure import measure_agreement
from curate.curation.agreement.predictions import Predictions
from curate.curation.agreement.read import RatingsOptions, read_ratings
from curate.curation.agreement.report import agreement_report, summary_table
from curate.curation.agreement.results import Agreement, Coefficient, QuestionAgreement
from curate.curation.agreement.settings import AgreementSettings
from curate.curation.agreement.sources import measure_files, measure_round

__all__ = [
    "Agreement",
    "AgreementSettings",
    "Coefficient",
    "Predictions",
    "QuestionAgreement",
    "RatingsOptions",
    "agreement_report",
    "measure_agreement",
    "measure_files",
    "measure_round",
    "read_ratings",
    "summary_table",
]
