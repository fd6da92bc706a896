# citygen facade configs/rules/alternate.yaml --size 9x6 --floors 1
walls:
  alternate:                                  # 9 m make four of a and three of b
    axis: x
    a: {size: 0.6, then: {quad: {material: kit_paint, colour: indianred}}}
    b: {max: 2.5, then: {quad: {material: kit_paint, colour: steelblue}}}
