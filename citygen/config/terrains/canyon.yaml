amplitude: 300
