"""One build, from a request to a report. If nothing has changed, it ends before the heavy imports."""

import errno
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from citygen.config.loading import load_config
from citygen.config.models import Config
from citygen.errors import CitygenError, InputError, suggest
from citygen.materials.library import Library
from citygen.materials.material import Family
from citygen.pipeline.folder import RECEIPTS, SCRATCH, Folder, Memo
from citygen.pipeline.inputs import data_size, digest_request
from citygen.pipeline.manifest import MANIFEST, Manifest, read_manifest
from citygen.pipeline.report import Report, Request
from citygen.pipeline.workers import LocalWorkers, Workers
from citygen.sources.paths import expand

WORTH_SHARING = 12 << 20  # bytes of source from which other processes start at once, beside our own imports


def run(request: Request) -> Report:
    started = time.perf_counter()
    try:
        report = _run(request)
    except OSError as error:
        advice = "Free some space and build" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that and build"
        where = error.filename2 or error.filename or request.out
        raise CitygenError(f"{where}: {error.strerror or error}. {advice} again to finish.") from error
    except MemoryError as error:
        raise CitygenError("out of memory. Build again with fewer --jobs, or a smaller split_length.") from error
    return replace(report, seconds=time.perf_counter() - started)


def _run(request: Request) -> Report:
    if isinstance(request.source, Path):
        expand(request.source)
    config = load_config(request.config)
    selected = _selected(config, request.only)
    library = Library(config)
    families = [library.families(number) for number in range(len(config.objects))]
    folder = Folder(request.out)

    with ExitStack() as stack:
        if not request.dry_run:
            stack.enter_context(folder.locked())
        previous, memo = read_manifest(folder.path), folder.memo()
        intact = folder.intact(previous, memo) if previous else {}
        inputs = digest_request(request.source, config, families, (sorted(selected), bool(request.only)))
        same = inputs and (inputs, folder.manifest_digest()) == (memo.request, memo.manifest)
        if previous and same and intact == memo.modified and folder.is_settled and not request.force:
            return Report(previous, selected, [], library.warnings + memo.warnings, memo.excluded)

        report = _rebuild(request, config, families, selected, folder, previous, set(intact))
        if not request.dry_run:
            written = {file.path for file in report.manifest.files() if file.object in selected or file.path in intact}
            times = {path: (folder.path / path).stat().st_mtime_ns for path in written}
            folder.remember(Memo(inputs, folder.manifest_digest(), report.warnings, report.excluded, times))
        return replace(report, warnings=library.warnings + report.warnings)


def _selected(config: Config, only: tuple[str, ...]) -> set[str]:
    """The objects to build. Naming one with --only overrides its `enabled`."""
    names = [settings.name for settings in config.objects]
    for name in only:
        if name not in names:
            hint = suggest(name, names, listing="Its objects are")
            raise InputError(f'--only: {config._document.name} has no object "{name}".{hint}')
    if selected := set(only) or {settings.name for settings in config.objects if settings.enabled}:
        return selected
    raise InputError(f"{config._document.where('objects')}: every object has `enabled: false`. Enable one.")


def _rebuild(
    request: Request,
    config: Config,
    families: list[list[Family]],
    selected: set[str],
    folder: Folder,
    previous: Manifest | None,
    intact: set[str],
) -> Report:
    with _workspace(folder, request.dry_run) as (run, scratch), ExitStack() as stack:
        local = stack.enter_context(closing(LocalWorkers(request.jobs)))
        workers: Workers = local
        if request.scheduler and run:  # a dry run writes nothing that a cluster could share
            from citygen.pipeline.cluster import ClusterWorkers

            workers = stack.enter_context(closing(ClusterWorkers(request.scheduler, scratch)))
        elif data_size(request.source, config) > WORTH_SHARING:
            local.warm()
        from citygen.pipeline.stages import Stages
        from citygen.pipeline.survey import Surveyor

        survey = Surveyor(request, config, previous, workers, scratch).survey(families, selected)
        before = previous or survey.city
        return Stages(request, survey, folder, before, intact, selected, run, scratch, workers, local).carry_out()


@contextmanager
def _workspace(folder: Folder, dry_run: bool) -> Iterator[tuple[Path | None, Path]]:
    """Where to stage files, and where to spill."""
    if dry_run:
        with tempfile.TemporaryDirectory(prefix="citygen-", ignore_cleanup_errors=True) as scratch:
            yield None, Path(scratch)
        return
    is_first, run = not (folder.path / MANIFEST).exists(), folder.new_run()
    try:
        for name in (SCRATCH, RECEIPTS, "tiles", "tables"):
            (run / name).mkdir()
        yield run, run / SCRATCH
    except InputError:  # leave no trace; after any other failure, what was staged serves the next build
        shutil.rmtree(run, ignore_errors=True)
        if is_first:
            (folder.path / MANIFEST).unlink(missing_ok=True)
        raise
    finally:
        shutil.rmtree(run / SCRATCH, ignore_errors=True)
