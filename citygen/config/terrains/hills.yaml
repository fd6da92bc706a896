# Round green hills, with lakes in the lowest valleys.
size: 2000
frequency: 0.0018
amplitude: 150
octaves: 6
persistence: 0.3
erosion: 0.2
sea_level: 28
sand_height: 0.8
