# citygen facade configs/rules/quad.yaml --size 9x6 --floors 1
walls:
  split:
    axis: x
    pieces:
      - {expand: 1, then: {quad: wall}}
      - {expand: 1, then: {quad: {material: kit_brick, max_repeat: [4, 4]}}}
      - {expand: 1, then: {quad: {material: kit_paint, colour: steelblue}}}
