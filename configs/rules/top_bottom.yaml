# citygen facade configs/rules/top_bottom.yaml
walls:
  top_bottom:
    top: {size: 1.5, then: {quad: {material: kit_paint, colour: indianred}}}
    not_top: {size: 0.7, then: {quad: {material: kit_paint, colour: goldenrod}}}
    bottom: {size: ground_floor, then: {quad: {material: kit_paint, colour: steelblue}}}
    not_bottom: {size: 0.7, then: {quad: {material: kit_paint, colour: seagreen}}}
    mid: {quad: wall}
