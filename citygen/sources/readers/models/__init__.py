"""Readers of the formats that describe buildings in 3D: CityGML, CityJSON and extruded KML."""
