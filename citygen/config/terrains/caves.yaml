amplitude: 100
