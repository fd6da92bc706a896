"""One file per way of reading. Each gives a `Layer`, and `opening.py` picks among them."""
