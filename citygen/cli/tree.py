"""citygen tree"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citygen.cli.terminal import escape_controls
from citygen.errors import InputError, plural


def tree(
    species: Annotated[
        str | None, Argument(metavar="SPECIES|FILE", help="A built-in name or a YAML file. Without one, lists them.")
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="The GLB to write. Default: named after the species.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another number gives another tree of the species.")] = 0,
    low: Annotated[bool, Option("--low", help="Its low-detail form, for the distance.")] = False,
) -> None:
    """Grow one tree, as a GLB that holds its images."""
    if species is None:
        if out:
            raise InputError("SPECIES is missing. Name one, as in: citygen tree oak")
        return _list()
    from citygen.dataset.files import write_whole
    from citygen.themes.trees.species import load_species
    from citygen.themes.trees.species.glb import tree_glb, tree_scene

    if out and out.suffix.lower() != ".glb":
        raise InputError(f"--out {out}: a tree is written as GLB. End its name in .glb.")
    scene = tree_scene(load_species(species, "SPECIES"), seed, low)
    out = out or Path(f"{scene.name}.glb")
    if not scene.nodes:
        raise InputError(f"{species}: nothing grew with seed {seed}. Raise the counts, or give its trunk sides.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, tree_glb(scene))
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}. Choose another path.") from None
    print(escape_controls(f"Wrote {out}: {plural(scene.triangles, 'triangle')}"))


def _list() -> None:
    from citygen.themes.trees.species.loading import BUILT_IN, SPECIES

    print(f"Species, in {BUILT_IN}:")
    for name in SPECIES:
        print(f"{name:<8} {(BUILT_IN / f'{name}.yaml').read_text('utf-8').splitlines()[0].removeprefix('# ')}")
    print("\nGrow one with: citygen tree oak -o oak.glb")
