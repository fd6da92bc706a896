# Floors of homes above the ground floor: rows of windows in moulded surrounds, the lowest row grander.
walls:
  size: {axis: x, limit: 1.8, less: wall, greater_or_equal: by_height}

rules:
  wall: {quad: wall}

  by_height:
    size:
      axis: z
      limit: 4.2
      less: floor
      greater_or_equal:
        split:
          axis: z
          pieces:
            - {size: floor, then: first_floor}
            - {expand: 1, then: {repeat: {axis: z, max: floor, each: floor}}}

  # A floor is a strip of wall, a row of windows and piers, and another strip. Shares suit any floor height.
  floor:
    size:
      axis: z
      limit: 2.1
      less: wall
      greater_or_equal:
        split:
          axis: z
          pieces: [{expand: 0.72, then: wall}, {expand: 1.66, then: row}, {expand: 0.62, then: wall}]
  first_floor:
    split:
      axis: z
      pieces: [{expand: 0.6, then: wall}, {expand: 1.72, then: first_row}, {expand: 0.68, then: wall}]

  # Windows keep their width, and the piers stretch. `invert` puts a pier at each end.
  row:
    alternate: {axis: x, invert: true, a: {size: 1.15, then: window}, b: {max: 1.5, then: wall}}
  first_row:
    alternate: {axis: x, invert: true, a: {size: 1.15, then: grand_window}, b: {max: 1.5, then: wall}}

  # A building has one style of window, and each window shows its own room.
  window:
    random:
      per: building
      of:
        - mesh: [casement, casement_curtains, casement_blind, casement_nets, casement_plant]
        - mesh: [sash, sash_curtains, sash_blind, sash_nets]
  grand_window:                               # the same window, and a crown laid over it
    random: {min: 2, of: [window, crown]}
  crown:
    random: {per: building, of: [{mesh: pediment}, {mesh: hood}]}
