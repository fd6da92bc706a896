# citygen facade configs/rules/size.yaml
walls:
  size:
    axis: x
    limit: 9
    less: {quad: {material: kit_paint, colour: goldenrod}}
    greater_or_equal: {quad: {material: kit_paint, colour: steelblue}}
