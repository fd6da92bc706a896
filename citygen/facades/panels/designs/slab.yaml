# A nine-storey slab: stacks of loggias between windows, a stair and a lift for each section, and a high attic.
#
# Numbers index `layouts`, {...}+ repeats, and | starts the next side: front, left, back, and right as the left.
# On floor 0, stairs become entrances and loggias become windows. Higher up, each floor glazes other loggias.
grammar: >-
  {3 0 2 1 2 6 3}+ | {5}+ 2 {5}+ | {2 0 6 2 3}+
  [0: 1 > 4 0 > 3 6 > 3] [2: 0 > 6 6 > 0] [3: 6 > 0] [5: 0 > 6] [6: 0 > 6 6 > 0] [8: 6 > 0]

layouts:                                      # a window is [left, bottom, width, height]
  - {id: loggia, width: 3.2, height: 2.8, window: [0.12, 0.05, 2.96, 2.6], look: loggia}         # 0
  - {id: stairs, width: 3.0, height: 2.8, window: [0.4, 1.8, 2.2, 0.75], look: stairwell}        # 1
  - {id: kitchen, width: 3.0, height: 2.8, window: [0.8, 0.9, 1.4, 1.5]}                         # 2
  - {id: room, width: 3.2, height: 2.8, window: [0.55, 0.9, 2.1, 1.5]}                           # 3
  - {id: entrance, width: 3.0, height: 2.8, window: [0.75, 0, 1.5, 2.35], look: entrance}        # 4
  - {id: gable, width: 3.0, height: 2.8}                                                         # 5
  # A loggia whose opening starts over its parapet is glazed.
  - {id: veranda, width: 3.2, height: 2.8, window: [0.12, 1.05, 2.96, 1.6], look: loggia}        # 6

floors: 9                                     # where the tags give neither floors nor a height
basement: 1.0
attic: 1.2
overhang: 0.12

colours:                                      # each building picks one of each list
  panel: ["#ced0d0", "#b9bdbf", "#c9c6bb"]
  basement: ["#66645f"]
  balcony: ["#6f95b8", "#b4694e", "#6f9c88", "#d0ac5e"]
  door: ["#4a5058", "#5a3a2c"]

satellite: {longitude: 36}                    # geostationary, in degrees east
things:                                       # each needs a clear place beside or under the window
  - {mesh: dish, share: 0.1, layouts: [kitchen, room], min_floor: 1}
  - {mesh: conditioner, share: 0.2, layouts: [kitchen, room]}

attachments:                                  # on the roof
  - {mesh: plant_room, every: 300, most: 6, margin: 3}
  - {mesh: aerial, every: 250, most: 5, margin: 2}
  - {mesh: roof_vent, every: 120, most: 10, margin: 2}
