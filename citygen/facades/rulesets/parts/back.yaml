# A wall that faces a yard: plain windows, and a door if the wall is long.
walls:
  top_bottom:
    bottom: {size: ground_floor, then: ground_floor}
    mid: floors

rules:
  wall: {quad: wall}
  plinth: {quad: plinth}
  window: {mesh: [plain, plain_curtains, plain_blind, plain_nets]}

  ground_floor:
    size: {axis: z, limit: 2.1, less: plinth, greater_or_equal: door_if_long}
  door_if_long:
    size:
      axis: x
      limit: 9
      less: ground_row
      greater_or_equal:
        split: {axis: x, pieces: [{expand: 1, then: ground_row}, {size: 1.15, then: door}, {expand: 1, then: ground_row}]}
  door:
    split:
      axis: z
      pieces: [{expand: 2.7, then: {mesh: {pick: back_door, partial: plinth}}}, {expand: 1.2, then: plinth}]
  ground_row:
    size:
      axis: x
      limit: 2.2
      less: plinth
      greater_or_equal:
        split:
          axis: z
          pieces: [{expand: 1.6, then: plinth}, {expand: 1.7, then: ground_windows}, {expand: 0.7, then: plinth}]
  ground_windows:
    alternate:
      axis: x
      invert: true
      a: {size: 1.15, then: {mesh: {pick: [plain_curtains, plain_nets], partial: plinth}}}
      b: {max: 1.9, then: plinth}

  floors:
    size: {axis: z, limit: 1.9, less: wall, greater_or_equal: floors_if_wide}
  floors_if_wide:
    size:
      axis: x
      limit: 2.2
      less: wall
      greater_or_equal:
        size: {axis: z, limit: 4.2, less: floor, greater_or_equal: {repeat: {axis: z, max: floor, each: floor}}}
  floor:
    split:
      axis: z
      pieces: [{expand: 0.75, then: wall}, {expand: 1.65, then: windows}, {expand: 0.6, then: wall}]
  windows:
    alternate: {axis: x, invert: true, a: {size: 1.15, then: window}, b: {max: 1.9, then: wall}}
