# Open grassland, with a few shallow lakes.
size: 2000
frequency: 0.001
amplitude: 26
octaves: 6
persistence: 0.4
erosion: 0.4
sea_level: 2.5
sand_height: 0.2
grass_colour: "#7b8a45"
