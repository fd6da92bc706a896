# One bay, about 1.5 m wide and as tall as the house: the front door, under balconies or the stair's windows.
walls:
  top_bottom:
    bottom: {size: ground_floor, then: door}
    mid: {repeat: {axis: z, max: floor, each: floor}}

rules:
  wall: {quad: wall}
  plinth: {quad: plinth}

  door:
    size:
      axis: z
      limit: 2.1
      less: plinth
      greater_or_equal:
        split:
          axis: z
          pieces: [{expand: 3.15, then: {mesh: {pick: entrance, partial: plinth}}}, {expand: 0.85, then: plinth}]

  floor:
    size: {axis: z, limit: 2.1, less: wall, greater_or_equal: {random: {per: wall, of: [balcony, stair]}}}
  balcony:
    split: {axis: z, pieces: [{expand: 2.38, then: {mesh: balcony}}, {expand: 0.62, then: wall}]}
  stair:
    split:
      axis: z
      pieces: [{expand: 0.72, then: wall}, {expand: 1.66, then: {mesh: stair_window}}, {expand: 0.62, then: wall}]
