# A ground floor of homes: round-headed windows over the pedestal.
walls:
  size: {axis: x, limit: 1.8, less: plinth, greater_or_equal: if_tall}

rules:
  plinth: {quad: plinth}

  if_tall:
    size:
      axis: z
      limit: 2.1
      less: plinth
      greater_or_equal:
        split:
          axis: z
          pieces: [{expand: 1.4, then: plinth}, {expand: 1.95, then: row}, {expand: 0.65, then: plinth}]
  row:
    alternate: {axis: x, invert: true, a: {size: 1.15, then: window}, b: {max: 1.5, then: plinth}}
  window:
    mesh: {pick: [arched, arched_curtains, arched_nets, arched_plant], partial: plinth}
