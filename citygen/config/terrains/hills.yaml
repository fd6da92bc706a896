# Round green hills, with lakes in the lowest valleys.
size: 2000
frequency: 0.0032
amplitude: 170
octaves: 6
persistence: 0.28
erosion: 0.2
sea_level: 25
sand_height: 0.8
