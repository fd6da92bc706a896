# citygen facade configs/rules/edge_mesh.yaml --size 9x6 --floors 1
walls:
  edge_mesh:
    size: 0.7
    pull_in: 0.2
    edge: {mesh: column}
    main: {quad: {material: kit_paint, colour: steelblue}}
