amplitude: 140
sea_level: 70
