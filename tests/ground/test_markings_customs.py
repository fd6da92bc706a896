import pytest

from citygen.themes.ground.markings import customs_at

# fmt: off
CITIES = {
    (True, False): {
        "London": (-0.13, 51.51), "Dover": (1.31, 51.13), "Dublin": (-6.26, 53.35), "St Helier": (-2.11, 49.19),
        "Valletta": (14.51, 35.9), "Nicosia": (33.37, 35.17), "Tokyo": (139.7, 35.68), "Fukuoka": (130.4, 33.59),
        "Sapporo": (141.35, 43.06), "Naha": (127.68, 26.21), "Hong Kong": (114.17, 22.3), "Macau": (113.55, 22.19),
        "Delhi": (77.2, 28.6), "Karachi": (67, 24.86), "Dhaka": (90.4, 23.8), "Colombo": (79.86, 6.93),
        "Singapore": (103.85, 1.29), "Jakarta": (106.85, -6.2), "Perth": (115.86, -31.95), "Sydney": (151.2, -33.87),
        "Auckland": (174.76, -36.85), "Cape Town": (18.42, -33.92), "Nairobi": (36.82, -1.29),
        "Lusaka": (28.3, -15.4), "Kingston": (-76.8, 18), "Georgetown": (-58.16, 6.8),
    },
    (True, True): {"Bangkok": (100.5, 13.75), "Chiang Mai": (98.98, 18.79)},
    (False, True): {
        "Columbus": (-83, 39.96), "Miami": (-80.19, 25.76), "Honolulu": (-157.86, 21.31), "Havana": (-82.37, 23.11),
        "Sao Paulo": (-46.63, -23.55), "Oslo": (10.75, 59.91), "Shenzhen": (114.06, 22.54), "Busan": (129.08, 35.18),
        "Beijing": (116.4, 39.9), "Taipei": (121.56, 25.04), "Phnom Penh": (104.92, 11.56),
    },
    (False, False): {
        "Calais": (1.86, 50.95), "Cherbourg": (-1.62, 49.64), "Geneva": (6.14, 46.2), "Gibraltar": (-5.35, 36.14),
        "Gothenburg": (11.97, 57.71), "Kabul": (69.2, 34.53), "Yangon": (96.17, 16.84), "Kigali": (30.06, -1.94),
        "Lubumbashi": (27.48, -11.66), "Vladivostok": (131.89, 43.12), "Noumea": (166.45, -22.27),
        "Santiago": (-70.67, -33.45), "Fort-de-France": (-61.07, 14.6), "Nuuk": (-51.72, 64.18),
    },
}
# fmt: on


@pytest.mark.parametrize("customs", CITIES)
def test_cities_have_their_countrys_customs(customs):
    assert [name for name, place in CITIES[customs].items() if customs_at(*place) != customs] == []
