# citygen facade configs/rules/occlusion.yaml
walls:
  repeat: {axis: z, max: 3, each: {repeat: {axis: x, max: 3, each: bay}}}
rules:
  bay:
    occlusion:
      clear: {mesh: coffer}
      partial: {quad: {material: kit_paint, colour: indianred}}
