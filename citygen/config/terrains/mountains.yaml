amplitude: 700
