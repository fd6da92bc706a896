# citygen facade configs/rules/random.yaml --size 9x6 --floors 2
walls:
  repeat: {axis: z, max: 1.5, each: {repeat: {axis: x, max: 1.5, each: patch}}}
rules:
  patch:
    random:
      of:
        - quad: {material: kit_paint, colour: indianred}
        - quad: {material: kit_paint, colour: goldenrod}
        - quad: {material: kit_paint, colour: steelblue}
