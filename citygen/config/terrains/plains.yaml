# Open grassland, with a few shallow lakes.
size: 2000
frequency: 0.0008
amplitude: 26
octaves: 6
persistence: 0.4
erosion: 0.4
sea_level: 4
sand_height: 0.15
grass_colour: "#7a8a4a"
