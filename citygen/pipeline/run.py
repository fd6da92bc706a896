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
from citygen.dataset.folder import RECEIPTS, SCRATCH, Folder, Memo
from citygen.dataset.manifest import MANIFEST, read_manifest
from citygen.errors import CitygenError, InputError, suggest
from citygen.facades.catalogue import open_catalogues
from citygen.materials.library import Library, unknown_bases
from citygen.parallel.workers import LocalWorkers, Workers
from citygen.pipeline.inputs import data_size, digest_request
from citygen.pipeline.report import Report, Request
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
    config = load_config(request.config, unknown_bases)
    selected = _selected(config, request.only)
    folder, library = Folder(request.out), Library(config)
    catalogues = open_catalogues(config, library)
    inputs = digest_request(request.source, config, catalogues, (sorted(selected), bool(request.only)))

    with ExitStack() as stack:
        local = stack.enter_context(closing(LocalWorkers(request.jobs)))
        is_new = request.force or not inputs or inputs != folder.memo().request
        if is_new and not request.scheduler and data_size(request.source, config) > WORTH_SHARING:
            local.warm()
        if not request.dry_run:
            stack.enter_context(folder.locked())
        previous, memo = read_manifest(folder.path), folder.memo()
        intact = folder.intact(previous, memo) if previous else {}
        same = (inputs, folder.manifest_digest(), intact) == (memo.request, memo.manifest, memo.modified)
        if previous and same and not is_new and folder.is_settled:
            return Report(previous, selected, [], library.warnings + memo.warnings, memo.excluded)

        run, scratch = stack.enter_context(_workspace(folder, request.dry_run))
        stack.callback(local.close)  # before the workspace is cleared
        workers: Workers = local
        if request.scheduler and run:  # a dry run writes nothing that a cluster could share
            from citygen.parallel.cluster import ClusterWorkers

            workers = stack.enter_context(closing(ClusterWorkers(request.scheduler, scratch)))
        from citygen.pipeline.stages import Stages
        from citygen.pipeline.survey import Surveyor

        kept = None if request.force else folder.spills
        survey = Surveyor(request, config, previous, workers, scratch, kept).survey(catalogues, selected)
        before = previous or survey.city
        report = Stages(
            request, survey, folder, before, set(intact), selected, run, scratch, workers, local
        ).carry_out()
        if run:
            whole = [
                file.path
                for file in report.manifest.files()
                if file.object in selected or file.path in intact or not file.object
            ]
            folder.remember(
                Memo(inputs, folder.manifest_digest(), report.warnings, report.excluded, folder.times(whole))
            )
        return replace(report, warnings=library.warnings + report.warnings)


def _selected(config: Config, only: tuple[str, ...]) -> set[str]:
    """The objects to build. Naming one with --only overrides its `enabled`."""
    names = [*(settings.name for settings in config.objects), *config._scenery]
    for name in only:
        if name not in names:
            hint = suggest(name, names, listing="Its objects are")
            raise InputError(f'--only: {config._document.name} has no object "{name}".{hint}')
    if selected := set(only) or {settings.name for settings in config.objects if settings.enabled} | {*config._scenery}:
        return selected
    raise InputError(f"{config._document.where('objects')}: every object has `enabled: false`. Enable one.")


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
