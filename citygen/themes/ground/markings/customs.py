"""The side that traffic keeps to, and the colour of centre lines, from coarse outlines of the countries.

An outline is a box (west, south, east, north) or a ring of longitudes and latitudes. Land borders are drawn to some
tens of kilometres, and more closely between cities that face each other.
"""

import numpy as np
import shapely

# fmt: off
KEEPING_LEFT = {
    "Britain and Ireland": (-11, 49.6, -2, 49.9, 1.2, 50.8, 2.2, 52, 2.2, 53.2, 0, 61.1, -11, 59),
    "Channel Islands": (-2.8, 49.1, -1.98, 49.78),
    "Malta": (14.1, 35.7, 14.7, 36.2),
    "Cyprus": (32.1, 34.4, 34.8, 35.8),
    "Japan": (122.8, 23.8, 142.5, 23.8, 146, 43.3, 145.3, 43.6, 145.4, 44.5, 142, 45.7, 140.5, 45.6, 138, 39.5,
              132.5, 36.5, 129.3, 34.8, 128.2, 33, 122.8, 25),
    "Hong Kong and Macau": (113.53, 22.1, 114.5, 22.1, 114.45, 22.56, 114.15, 22.55, 114.1, 22.527, 114.05, 22.505,
                            113.95, 22.46, 113.8, 22.35, 113.57, 22.216, 113.535, 22.215),
    "South Asia": (61.6, 24.8, 63.2, 27, 60.9, 29.8, 66.3, 29.7, 66.4, 31, 69.3, 31.9, 70, 33.9, 71.1, 34.1, 71.4, 36.2,
                   75, 37, 77.8, 35.5, 79.2, 33, 78.8, 31.3, 82, 30.3, 86, 28, 90, 28.2, 92, 27.8, 96, 29.3, 97.3, 28,
                   95.2, 26.6, 94.2, 23.9, 93.4, 23.9, 93, 22, 92.3, 20.7, 94, 12, 94, 6, 73, -1.5),
    "Thailand, Malaysia and Indonesia": (94.5, 6, 98, 8, 98.6, 10.1, 99.6, 11.8, 99.1, 13.8, 98.2, 15.1, 98.8, 16.2,
                                         97.4, 18.5, 98, 19.7, 99.9, 20.44, 100.5, 20.1, 100.6, 19.5, 101.2, 19.5,
                                         101, 17.5, 102.1, 18.2, 102.6, 17.85, 102.8, 17.92, 103.4, 18.4, 104, 18.3,
                                         104.8, 17.4, 104.74, 16.5, 105.6, 15.6, 105.3, 14.3, 103, 14.3, 102.3, 13.5,
                                         102.9, 11.6, 102.5, 8, 109, 5, 117, 7.4, 119.4, 5.4, 119.3, 4.3, 127, 4.9,
                                         135, 1, 141, -1, 141, -11, 115, -12, 100, -7),
    "Australia, New Guinea and the Solomons": (112, -45, 112, -11, 141, -11, 141, -1, 156, -1, 168, -11, 158, -14,
                                               160, -45),
    "New Zealand": (165, -53, 180, -28.5),
    "Fiji, Tuvalu and Nauru": (176, -21, 180, -21, 180, 3.5, 166, 3.5, 166, -2, 176, -10),
    "Tonga, Niue and the Cook Islands": (-180, -45, -157, -15),
    "Samoa": (-173, -14.3, -171.2, -13.2),
    "Southern and East Africa": (11.5, -17.25, 14, -17.4, 18.4, -17.4, 20.8, -18, 23.4, -17.6, 22, -16.2, 22, -13,
                                 24, -13, 24, -11, 27.5, -12.2, 28.4, -12.5, 29.6, -13.3, 29.8, -12.2, 28.4, -11.6,
                                 28.7, -8.5, 30.6, -8.2, 29.4, -4.5, 30.8, -3.2, 30.8, -1.1, 29.6, -1.4, 29.9, 0.8,
                                 31.2, 2.2, 30.8, 3.6, 34, 4.2, 35.9, 4.6, 39.5, 3.4, 41.9, 4, 41, 2.8, 41, -0.9,
                                 41.6, -1.7, 41.2, -16, 33, -36, 15, -36),
    "Mauritius": (57, -20.7, 64, -19.5),
    "Seychelles": (52, -7, 57, -3.5),
    "Guyana and Suriname": (-59.9, 8.6, -61.3, 6, -59.7, 4.3, -59.8, 1.8, -58.8, 1.2, -54.3, 2.3, -54.4, 4.9,
                            -54.04, 5.5, -53.95, 6.2),
    "Jamaica and the Caymans": (-81.6, 19, -78.5, 17.5, -76, 17.5, -76, 18.6, -79.6, 19.9, -81.6, 19.9),
    "Bahamas, Turks and Caicos": (-79.5, 27.4, -79.5, 24, -73.8, 20.8, -70.9, 20.8, -76.8, 27.4),
    "Bermuda": (-65.1, 32.1, -64.5, 32.5),
    "Virgin Islands": (-65.1, 17.6, -64.2, 18.8),
    "Anguilla": (-63.3, 18.15, -62.9, 18.35),
    "St Kitts, Antigua and Montserrat": (-62.9, 16.6, -61.6, 17.75),
    "Dominica": (-61.6, 15.15, -61.1, 15.7),
    "St Lucia to Trinidad": (-61.85, 10, -59.3, 14.2),
    "Falklands": (-61.6, -52.6, -57.5, -50.9),
}
YELLOW_LINES = {
    "The Americas": (-170, 72, -170, 15, -120, 10, -85, -56, -55, -56, -33, -8, -50, 50, -62, 66, -75, 78),
    "Norway": (4, 57.8, 8.5, 57.8, 11.4, 59, 12.5, 60.3, 12.1, 63.5, 14.5, 65.8, 18, 68.5, 20.5, 69.1, 25, 68.6,
               27.9, 70.1, 29.2, 69.1, 31.3, 70, 31.3, 71.5, 15, 71.5, 4, 63),
    "China, Korea and Taiwan": (74, 39.5, 79, 35, 79.3, 31, 86, 28.1, 97.5, 28.5, 97.7, 24, 101.5, 21.3, 105.3, 23.3,
                                108, 21.5, 108.3, 17.8, 122, 21.5, 122.7, 26, 128, 33.5, 129.6, 35.1, 131.2, 37.5,
                                130.7, 42.4, 131.2, 45, 133.1, 45.1, 134.7, 48.3, 131, 47.7, 125.5, 53.1, 121, 53.3,
                                116, 48, 119.8, 46.8, 111, 43, 96.4, 42.7, 87.5, 49, 80.3, 45, 80.2, 42),
    "Thailand and Cambodia": (97.4, 18.5, 98.2, 7.5, 101.8, 5.8, 104.4, 10.4, 106.2, 11, 107.5, 12.3, 107.5, 14.6,
                              105.5, 14.4, 104.5, 18, 101, 17.6, 100.3, 20.4),
}
WHITE_LINES = {  # within the outlines of YELLOW_LINES
    "Chile": (-76, -56, -68.6, -55, -68.6, -52.2, -72.3, -51.5, -71.8, -42, -70, -33, -67.2, -23, -69.5, -17.6,
              -70.5, -18.4, -76, -20),
    "French Guiana": (-54.1, 2.1, -51.6, 5.9),
    "Lesser Antilles": (-63.3, 10, -59.3, 18.4),
    **{name: KEEPING_LEFT[name] for name in ("Hong Kong and Macau", "Japan", "Guyana and Suriname", "Falklands",
                                             "Jamaica and the Caymans")},
}
# fmt: on


def customs_at(lon: float, lat: float) -> tuple[bool, bool]:
    """Whether traffic keeps left at a place, and whether the lines between its two directions are yellow.

    >>> customs_at(-0.13, 51.51)  # London
    (True, False)
    """

    def is_within(outlines: dict[str, tuple]) -> bool:
        shapes = [
            shapely.box(*one) if len(one) == 4 else shapely.Polygon(np.reshape(one, (-1, 2)))
            for one in outlines.values()
        ]
        return bool(shapely.intersects_xy(shapes, lon, lat).any())

    return is_within(KEEPING_LEFT), is_within(YELLOW_LINES) and not is_within(WHITE_LINES)
