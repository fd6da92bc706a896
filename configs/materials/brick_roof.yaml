# Replaces the roof of the built-in brick.
color: "#5f7d4a"
tint: 0.3
