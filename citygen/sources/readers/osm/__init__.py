"""OpenStreetMap's own files, as the five layers that GDAL's driver has made the custom.

Python is too slow to look at each node and way. So libosmium writes them as text, with the places of each way's nodes,
and Arrow takes that text apart by columns.

    opening.py    reads a file once for all its layers, into a `Store`
    copies.py     rewrites a file that cannot be read as it is; `xml.py` does so for editors' XML
    store.py      holds the nodes, ways and relations on disk
    opl.py        parses their text
    relations.py  assembles multipolygons with `rings.py`, and ties parts to their outlines
    layers.py     turns the store's rows into a layer's
"""
