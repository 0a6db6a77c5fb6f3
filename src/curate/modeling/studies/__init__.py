"""The other published studies: their tasks, models and analyses.

Each analysis takes an open release and returns `Findings`. Names are imported on first use.
"""

from typing import TYPE_CHECKING

from curate.curation.lazy import lazy_names

if TYPE_CHECKING:
    from curate.modeling.studies.findings import Findings as Findings
    from curate.modeling.studies.ideation.events import analyse_events as analyse_events
    from curate.modeling.studies.ideation.peaks import analyse_peaks as analyse_peaks
    from curate.modeling.studies.ideation.regions import analyse_regions as analyse_regions
    from curate.modeling.studies.ideation.validity import analyse_constructs as analyse_constructs
    from curate.modeling.studies.lee.groups import analyse_groups as analyse_groups
    from curate.modeling.studies.lee.survival import analyse_survival as analyse_survival
    from curate.modeling.studies.onset.ablation import analyse_features as analyse_features
    from curate.modeling.studies.onset.prodrome import analyse_prodrome as analyse_prodrome
    from curate.modeling.studies.shift.effects import analyse_effects as analyse_effects
    from curate.modeling.studies.shift.fits import analyse_fits as analyse_fits
    from curate.modeling.studies.shift.markers import analyse_markers as analyse_markers
    from curate.modeling.studies.shift.themes import analyse_themes as analyse_themes

#: Each task's name, and its class as "module:Class".
TASKS = {
    "shift": "curate.modeling.studies.shift.task:ShiftTask",
    "onset": "curate.modeling.studies.onset.task:OnsetTask",
    "ideation": "curate.modeling.studies.ideation.task:IdeationTask",
}
#: Each model's name, and its class as "module:Class".
MODELS = {
    "dechoudhury": "curate.modeling.studies.shift.model:DeChoudhury",
    "huang": "curate.modeling.studies.onset.model:Huang",
    "saiph": "curate.modeling.studies.ideation.model:Saiph",
}

__getattr__ = lazy_names(
    __name__,
    **{
        "findings": ["Findings"],
        "ideation.events": ["analyse_events"],
        "ideation.peaks": ["analyse_peaks"],
        "ideation.regions": ["analyse_regions"],
        "ideation.validity": ["analyse_constructs"],
        "lee.groups": ["analyse_groups"],
        "lee.survival": ["analyse_survival"],
        "onset.ablation": ["analyse_features"],
        "onset.prodrome": ["analyse_prodrome"],
        "shift.effects": ["analyse_effects"],
        "shift.fits": ["analyse_fits"],
        "shift.markers": ["analyse_markers"],
        "shift.themes": ["analyse_themes"],
    },
)
