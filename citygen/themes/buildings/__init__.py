"""The buildings theme: from footprints and their tags to tiles."""
