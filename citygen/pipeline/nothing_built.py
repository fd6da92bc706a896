"""Why a build came to no tile at all."""

from pathlib import Path

from citygen.errors import InputError, plural, some
from citygen.pipeline.survey import Survey
from citygen.pipeline.tasks import Outcome
from citygen.sources.database import Database


def require_a_tile(outcomes: list[Outcome], survey: Survey, selected: set[str], source: object) -> None:
    if not selected & survey.buildings.keys():
        if not any(outcome.tile for outcome in outcomes):
            advice = "nothing can be built. Check that `elevation` covers the place, and that the trees have room."
            raise InputError("\n".join([*survey.warnings, f"{' and '.join(sorted(selected))}: {advice}"]))
        return
    outcomes = [outcome for outcome in outcomes if outcome.table.kind == "buildings"]
    if not any(outcome.tile for outcome in outcomes):
        reasons = sorted({reason for outcome in outcomes for reason in outcome.table.skipped})
        if not reasons and any(outcome.table.rulesets for outcome in outcomes):
            raise InputError("the rulesets fill no scope, so nothing is built. End their rules in a quad or a mesh.")
        count = plural(sum(outcome.table.features + outcome.table.parts for outcome in outcomes), "selected feature")
        raise InputError(
            f"{_label(source)}: nothing can be built from {count} ({some(reasons)}). "
            "Check that the layer holds polygons, and that source.crs is right."
        )


def _label(source: object) -> str:
    return str(source) if isinstance(source, Path | Database) else "the GeoDataFrame"
