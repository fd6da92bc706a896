# citygen facade configs/rules/variation.yaml
walls:
  variation:
    front: {quad: {material: kit_paint, colour: indianred}}
    south: {quad: {material: kit_paint, colour: goldenrod}}
    default: {quad: {material: kit_paint, colour: steelblue}}
