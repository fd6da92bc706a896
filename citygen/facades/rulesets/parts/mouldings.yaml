# The level mouldings of a masonry front, to lay over a whole wall. Its floors keep their places under them.
walls:
  size: {axis: z, limit: 0.8, greater_or_equal: ends}

rules:
  ends:
    size:                                     # a single storey has no room for a string course too
      axis: z
      limit: 5.5
      less:
        top_bottom:
          top: {size: 0.4, then: cornice}
          not_top: {size: 0.28, then: string_course}   # at the roof of a lower wing
      greater_or_equal:
        top_bottom:
          top: {size: 0.45, then: cornice}
          not_top: {size: 0.28, then: string_course}
          bottom: {size: ground_floor, then: over_ground_floor}

  over_ground_floor:
    split: {axis: z, pieces: [{expand: 1}, {size: 0.28, then: string_course}]}

  # `mitre` cuts the ends to meet the next wall's. `partial` keeps them where a neighbour hides one end.
  cornice: {mesh: {pick: cornice, mitre: true, partial: cornice}}
  string_course: {mesh: {pick: string_course, mitre: true, partial: string_course}}
