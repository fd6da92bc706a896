# A river deep in a dry plateau of red rock.
size: 2000
frequency: 0.0015
amplitude: 300
octaves: 8
persistence: 0.45
erosion: 1
gorge: 700
terraces: 5
sea_level: 4
sand_height: 3
rock_slope: 24
sand_colour: "#c9a173"
grass_colour: "#a88a5c"
rock_colour: "#a3684a"
water_colour: "#2c5a55"
