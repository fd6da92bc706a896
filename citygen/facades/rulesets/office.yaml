# An office block: a glazed lobby, floors of deep bays in one of three styles, corner columns and roof plant.
# Each wall starts at `walls`. A rule divides its rectangle, routes it, or fills it with a mesh or a quad.

colours:                                      # each building picks one of each list
  trim: ["#dcdad4", "#a9a9a6"]
  metal: ["#3c444c", "#54463a"]

parapet: 0.9
attachments:
  - {mesh: plant_room, every: 350, most: 2, margin: 3.5}
  - {mesh: air_handler, every: 100, most: 14, margin: 2.2}
  - {mesh: roof_vent, every: 150, most: 10, margin: 1.5}

walls:
  variation:                                  # by the wall's name
    party: {ruleset: parts/blind.yaml}
    default:
      random: {min: 2, of: [face, bands]}     # both, one over the other

rules:
  wall: {quad: wall}
  plinth: {quad: plinth}

  face:                                       # a column stands on each edge that turns by 30 degrees or more
    edge_mesh:
      size: 0.7
      flat: 30
      edge: {mesh: {pick: column, partial: column}}
      main:
        top_bottom:                           # `bottom` is cut only where the wall stands on the ground
          bottom: {size: ground_floor, then: ground_floor}
          mid: {size: {axis: x, limit: 0.9, less: wall, greater_or_equal: crowned}}

  bands:
    size:
      axis: z
      limit: 5.5
      less:
        top_bottom: {top: {size: 0.4, then: band}, not_top: {size: 0.3, then: band}}
      greater_or_equal:
        top_bottom:
          top: {size: 0.3, then: band}
          not_top: {size: 0.3, then: band}    # at the roof of a lower wing
          bottom: {size: ground_floor, then: {split: {axis: z, pieces: [{expand: 1}, {size: 0.4, then: band}]}}}
  band: {mesh: {pick: metal_band, mitre: true, partial: metal_band}}

  ground_floor:
    size:
      axis: z
      limit: 2.1
      less: plinth
      greater_or_equal:
        split:
          axis: z
          pieces:
            - {expand: 1, then: {variation: {front: with_entrance, default: lobby}}}
            - {size: 0.4, then: plinth}
  with_entrance:
    size:
      axis: x
      limit: 8.5
      less: {size: {axis: x, limit: 3, less: lobby, greater_or_equal: entrance}}
      greater_or_equal:
        split: {axis: x, pieces: [{expand: 1, then: lobby}, {size: 4.5, then: entrance}, {expand: 1, then: lobby}]}
  entrance: {mesh: {pick: lobby_entrance, partial: plinth}}
  lobby:
    size:
      axis: x
      limit: 1.5
      less: plinth
      greater_or_equal: {repeat: {axis: x, max: 3.4, each: {mesh: {pick: lobby, partial: plinth}}}}

  crowned:                                    # a tower's top floor holds its plant
    size:
      axis: z
      limit: 30
      less: floors
      greater_or_equal:
        top_bottom:
          top: {size: floor, then: {repeat: {axis: x, max: 1.7, each: {mesh: louvres}}}}
          mid: floors
  floors:
    repeat:
      axis: z
      max: floor
      each:
        size: {axis: z, limit: 1.5, less: wall, greater_or_equal: {random: {per: building, of: [fins, ribbons, grid]}}}

  fins:
    repeat: {axis: x, max: 1.7, each: {mesh: [curtain, curtain_blind, curtain_dark, curtain_late, curtain_shaded]}}
  ribbons:
    repeat: {axis: x, max: 1.7, each: {mesh: [ribbon, ribbon_blind, ribbon_dark, ribbon_late, ribbon_shaded]}}
  grid:
    repeat: {axis: x, max: 2.5, each: {mesh: [coffer, coffer_blind, coffer_dark, coffer_late, coffer_shaded]}}
