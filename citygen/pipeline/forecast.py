"""A warning before a build with rulesets that would be huge."""

from functools import partial

from citygen.pipeline.jobs import sample_size
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.tasks import Job

HUGE = 4e9  # bytes of tiles
LEAST_FEATURES = 200  # fewer cannot be worth a trial
SAMPLES = 5  # cells, spread over the build


def warn_if_huge(recipe: Recipe, jobs: list[Job]) -> str | None:
    """From a trial on a few buildings of some cells."""
    count = sum(order.features for job in jobs for order in job.orders)
    if not recipe.catalogue.facades or count < LEAST_FEATURES:
        return None
    sizes, features = map(
        sum, zip(*map(partial(sample_size, recipe), jobs[:: max(1, len(jobs) // SAMPLES)][:SAMPLES]), strict=True)
    )
    if (size := sizes / features * count) < HUGE:
        return None
    remedy = "build an `area`" if recipe.settings.instancing else "set `instancing: true`, or build an `area`"
    about = f"about {size / 1e9:,.0f} GB of tiles"
    return f'the rulesets of "{recipe.name}" will make {about}. For less, stop now and {remedy}.'
