# Snowy peaks over rock and green valleys.
size: 5000
frequency: 0.0006
amplitude: 1100
octaves: 8
persistence: 0.45
ridges: 0.6
erosion: 0.95
sea_level: 25
rock_slope: 36
rock_height: 480
ice_height: 600
ice_slope: 48
grass_colour: "#566d38"
rock_colour: "#736e69"
