# A warehouse: concrete piers, steel windows between them, loading doors towards the street, and tanks on the roof.
# Each wall starts at `walls`. A rule divides its rectangle, routes it, or fills it with a mesh or a quad.

colours:                                      # each building picks one of each list
  trim: ["#b6b4ae"]
  metal: ["#2e3a36", "#34363a"]
  door: ["#3c6070", "#7a3428", "#46604a"]

parapet: 0.7
attachments:
  - {mesh: water_tank, every: 500, most: 2, margin: 3.5}
  - {mesh: skylight, every: 180, most: 14, margin: 3}
  - {mesh: roof_vent, every: 110, most: 16, roofs: any, margin: 1.5}

walls:
  variation:                                  # by the wall's name
    party: blind
    default:
      random: {min: 2, of: [face, eaves]}     # both, one over the other

rules:
  wall: {quad: wall}
  plinth: {quad: plinth}
  blind: {ruleset: parts/blind.yaml}

  eaves:
    top_bottom:
      top: {size: 0.45, then: beam}
      not_top: {size: 0.45, then: beam}       # at the roof of a lower wing
  beam: {mesh: {pick: eaves_beam, mitre: true, partial: eaves_beam}}

  face:                                       # pier, bay, pier ... pier
    size:
      axis: x
      limit: 3.6
      less: blind
      greater_or_equal:
        alternate: {axis: x, a: {size: 0.6, then: pier}, b: {max: 4.4, then: bay}}
  pier: {mesh: {pick: pier, mitre: true, partial: pier}}

  bay:                                        # `bottom` is cut only where the wall stands on the ground
    top_bottom:
      bottom: {size: ground_floor, then: {size: {axis: z, limit: 2.1, less: plinth, greater_or_equal: ground_bay}}}
      mid:
        size: {axis: z, limit: 4.2, less: floor, greater_or_equal: {repeat: {axis: z, max: floor, each: floor}}}

  ground_bay:
    variation:
      front: {random: {of: [loading_bay, loading_bay, loading_bay, door_bay, window_bay]}}
      street: {random: {of: [loading_bay, door_bay, window_bay, window_bay]}}
      default: {random: {of: [loading_bay, window_bay, window_bay, window_bay]}}

  loading_bay:
    split:
      axis: z
      pieces:
        - expand: 3.1
          then: {split: {axis: x, pieces: [{expand: 1, then: plinth}, {expand: 8, then: gate}, {expand: 1, then: plinth}]}}
        - {expand: 0.9, then: plinth}
  gate: {mesh: {pick: [roller_door, loading_door], partial: plinth}}

  door_bay:
    split:
      axis: z
      pieces:
        - size: 2.25
          then: {split: {axis: x, pieces: [{expand: 1, then: plinth}, {size: 1.1, then: door}, {expand: 1, then: plinth}]}}
        - {expand: 1, then: plinth}
  door: {mesh: {pick: works_door, partial: plinth}}

  window_bay:
    split:
      axis: z
      pieces:
        - {expand: 1.35, then: plinth}
        - expand: 1.75
          then: {split: {axis: x, pieces: [{expand: 1, then: plinth}, {expand: 8, then: low}, {expand: 1, then: plinth}]}}
        - {expand: 0.9, then: plinth}
  low:
    mesh: {pick: [{mesh: steel_window, weight: 3}, {mesh: steel_window_dusty, weight: 3}, vent], partial: plinth}

  floor:
    size:
      axis: z
      limit: 2.1
      less: wall
      greater_or_equal:
        split:
          axis: z
          pieces:
            - {expand: 0.6, then: wall}
            - expand: 1.72
              then: {split: {axis: x, pieces: [{expand: 1, then: wall}, {expand: 8, then: high}, {expand: 1, then: wall}]}}
            - {expand: 0.68, then: wall}
  high:
    mesh:
      - {mesh: steel_window, weight: 4}
      - {mesh: steel_window_dusty, weight: 2}
      - {mesh: steel_window_late, weight: 3}
      - {mesh: steel_window_patched, weight: 1}
