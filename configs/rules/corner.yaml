# citygen facade configs/rules/corner.yaml --floors 2
walls:
  corner:
    angles:
      - {angle: 90, size: 2.5, shape: round, then: {quad: {material: kit_paint, colour: indianred}}}
      - {angle: 45, size: 1, shape: fold, then: {quad: {material: kit_paint, colour: goldenrod}}}
      - {angle: -90, size: 1.5, shape: bevel, then: {quad: {material: kit_paint, colour: steelblue}}}
    main: {quad: wall}
