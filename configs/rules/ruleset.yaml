# citygen facade configs/rules/ruleset.yaml --size 9x6 --floors 3
walls:
  top_bottom:
    bottom: {size: ground_floor, then: {ruleset: mesh.yaml}}
    mid: {ruleset: repeat.yaml}
