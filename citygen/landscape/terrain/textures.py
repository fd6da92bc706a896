"""The terrain's materials."""

from citygen.materials.material import Material


def terrain_materials() -> list[Material]:
    return [Material("ground")]
