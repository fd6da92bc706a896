"""Areas from outlines that are open: the coast, and the lakes, rivers and woods that an extract cuts at its edge.

This is done once for the whole ground, since a cell far from the shore cannot tell that it is at sea.

    selection.py tells outlines from other lines, during the scan
    evidence.py  gathers points that are known to be land
    planning.py  finds the outlines, and hands each cell its piece of each area
    closing.py   makes one area, on the side that the evidence points to
    ends.py      draws the lines that carry an outline on from its loose ends
    sides.py     divides a box between the two sides of some lines
"""
