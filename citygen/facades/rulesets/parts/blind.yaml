# A wall with no openings: the building's own plinth and wall.
walls:
  top_bottom:
    bottom: {size: ground_floor, then: {quad: plinth}}
    mid: {quad: wall}
