# A base material with no image. Its children inherit what they do not set.
color: "#d9d6cf"
roughness: 1
tint: 0.05
