# Limestone crags, hollowed into caves and arches over a lagoon.
mode: volume
size: 500
frequency: 0.0045
amplitude: 80
octaves: 5
persistence: 0.4
terraces: 2
overhang: 14
caves: 0.4
cave_frequency: 0.009
sea_level: 10
sand_height: 2.5
rock_colour: "#a09582"
sand_colour: "#d6c59c"
water_colour: "#1c5266"
