# citygen facade configs/rules/split.yaml --size 9x6 --floors 1
walls:
  split:
    axis: x
    pieces:                                   # 9 m make 1.5, 2.5 and 5
      - {size: 1.5, then: {quad: {material: kit_paint, colour: indianred}}}
      - {expand: 1, then: {quad: {material: kit_paint, colour: goldenrod}}}
      - {expand: 2, then: {quad: {material: kit_paint, colour: steelblue}}}
