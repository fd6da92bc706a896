# A river deep in a dry plateau of red rock.
size: 2000
frequency: 0.00075
amplitude: 240
octaves: 8
persistence: 0.4
erosion: 1
gorge: 650
terraces: 4
sea_level: 4
sand_height: 3
rock_slope: 24
sand_colour: "#c9a173"
grass_colour: "#a98c66"
rock_colour: "#a3684a"
water_colour: "#2a5058"
