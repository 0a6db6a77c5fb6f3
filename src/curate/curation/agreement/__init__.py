"""Agreement between raters: coefficients with intervals, and what a team should fix."""

from typing import TYPE_CHECKING

from curate.curation.lazy import lazy_names

if TYPE_CHECKING:
    from curate.curation.agreement.measure import measure_agreement as measure_agreement
    from curate.curation.agreement.read import RatingsOptions as RatingsOptions
    from curate.curation.agreement.read import read_ratings as read_ratings
    from curate.curation.agreement.report import agreement_report as agreement_report
    from curate.curation.agreement.report import summary_table as summary_table
    from curate.curation.agreement.results import Agreement as Agreement
    from curate.curation.agreement.results import Coefficient as Coefficient
    from curate.curation.agreement.results import QuestionAgreement as QuestionAgreement
    from curate.curation.agreement.settings import AgreementSettings as AgreementSettings
    from curate.curation.agreement.sources import measure_files as measure_files
    from curate.curation.agreement.sources import measure_round as measure_round

__getattr__ = lazy_names(
    __name__,
    measure=["measure_agreement"],
    read=["RatingsOptions", "read_ratings"],
    report=["agreement_report", "summary_table"],
    results=["Agreement", "Coefficient", "QuestionAgreement"],
    settings=["AgreementSettings"],
    sources=["measure_files", "measure_round"],
)
