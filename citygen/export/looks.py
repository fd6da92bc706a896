"""Telling which of the tiles' materials are the same, for formats that list them once for the whole city."""

from dataclasses import replace

from citygen.digests import digest_values
from citygen.materials.material import Image, MapKind, Material


def without_detail(material: Material) -> Material:
    """A roof's detail is in the vertex colours already, and only citygen's viewer blends its image."""
    return replace(material, maps={kind: image for kind, image in material.maps.items() if kind != "detail"})


class Looks:
    """Each material once. Where two objects differ under one name, the later one's gets its object's name added."""

    def __init__(self, digests: dict[str, str]) -> None:
        """`digests` is as `Export.textures`."""
        self.materials: list[Material] = []  # each image's `identity` is its digest
        self._digests = digests
        self._shared: dict[str, Material] = {}
        self._numbers: dict[str, int] = {}

    def shared(self, material: Material) -> Material:
        """The first that was like it, so that embedded images are held once."""
        maps: dict[MapKind, Image] = {
            kind: image._replace(identity=self._digests.get(image.identity, image.identity))
            for kind, image in without_detail(material).maps.items()
        }
        material = replace(material, maps=maps)
        return self._shared.setdefault(_look(material), material)

    def number(self, material: Material, owner: str) -> int:
        """Its place in `materials`."""
        if (look := _look(material := self.shared(material))) not in self._numbers:
            name, taken = material.name, {one.name for one in self.materials}
            while name in taken:
                name += f"_{owner}"
            self._numbers[look] = len(self.materials)
            self.materials.append(replace(material, name=name))
        return self._numbers[look]


def _look(material: Material) -> str:
    return digest_values(vars(material) | {"maps": {kind: image.identity for kind, image in material.maps.items()}})
