# Snowy peaks over rock and green valleys.
size: 5000
frequency: 0.00035
amplitude: 1000
octaves: 8
persistence: 0.45
ridges: 0.6
erosion: 0.95
coast: 0.7
sea_level: 12
rock_slope: 40
rock_height: 440
ice_height: 520
ice_slope: 57
grass_colour: "#566d38"
rock_colour: "#807a73"
