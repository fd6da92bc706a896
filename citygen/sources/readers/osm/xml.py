"""OpenStreetMap XML from editors and Overpass, rewritten as the standard XML that osmium reads."""

import mmap
import re
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from citygen.sources.readers.layer import OpenRequest, reading

NEEDS_TIDYING = re.compile(rb"""action=["']delete|visible=["']false|<nd [^>]*lat=""")
NEW_IDS = 1 << 44  # above any real id


def standard_xml(location: Path, request: OpenRequest) -> Path:
    """The file, or a copy without deleted items, and with nodes and ways for the points of Overpass's `out geom`."""
    with location.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if not NEEDS_TIDYING.search(content):
            return location
    with reading(request.path, ElementTree.ParseError):
        root = ElementTree.parse(location).getroot()
    root[:] = [item for item in root if item.get("action") != "delete" and item.get("visible") != "false"]

    known_ways = {way.get("id") for way in root.iter("way")}
    for member in list(root.iter("member")):
        if len(member) and member.get("ref") not in known_ways:
            ElementTree.SubElement(root, "way", id=member.get("ref", "")).extend(member)
            known_ways.add(member.get("ref"))
        del member[:]
    nodes, numbers = dict[tuple[str, str], str](), count(NEW_IDS)
    for point in [point for point in root.iter("nd") if "lat" in point.attrib]:
        latitude, longitude = place = point.attrib["lat"], point.get("lon", "")
        if place not in nodes:
            nodes[place] = str(next(numbers))
            ElementTree.SubElement(root, "node", id=nodes[place], lat=latitude, lon=longitude)
        point.attrib = {"ref": nodes[place]}
    ElementTree.ElementTree(root).write(copy := request.new_file("tidy.osm"), encoding="utf-8")
    return copy
