"""CityGML's standard attributes, which CityJSON shares, as the tags that the packaged default reads."""

UNKNOWN = {"0", "9999", "-9999"}  # the last two are PLATEAU's
# The values of `roofType` in the code lists of SIG 3D and of AdV, which agree on the one code that both have.
ROOF_CODES = {
    "flat": ("1000", "horizontal", "multiple horizontal"),  # the words are those of 3DBAG's `b3_dak_type`
    "skillion": ("1010", "2100"),
    "gabled": ("1030", "3100"),
    "hipped": ("1040", "3200"),
    "half-hipped": ("1050", "3300"),
    "mansard": ("1060", "3400"),
    "pyramidal": ("1070", "3500"),
    "dome": ("1090", "3700"),
    "sawtooth": ("1100", "3800"),
}
ROOF_SHAPES = {code: shape for shape, codes in ROOF_CODES.items() for code in (shape, *codes)}


def usual_tags(attributes: dict[str, str], is_solid: bool) -> dict[str, str]:
    """OpenStreetMap's tags for a building with these attributes. A solid needs no `height`, since it has its own."""
    tags = {
        "building": "yes",
        "building:levels": attributes.get("storeysAboveGround"),
        "height": None if is_solid else attributes.get("measuredHeight"),
        "roof:shape": ROOF_SHAPES.get(attributes.get("roofType") or attributes.get("b3_dak_type", "")),
    }
    return {tag: value for tag, value in tags.items() if value and value not in UNKNOWN}
