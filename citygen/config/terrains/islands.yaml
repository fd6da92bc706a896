# Green islands with beaches, in a warm sea.
size: 3000
frequency: 0.0015
amplitude: 210
octaves: 7
persistence: 0.42
erosion: 0.5
coast: 1
sea_level: 76
sand_height: 4
rock_slope: 44
sand_colour: "#e0cfa2"
grass_colour: "#4f7434"
water_colour: "#14557a"
