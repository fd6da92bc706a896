amplitude: 25
sea_level: 5
