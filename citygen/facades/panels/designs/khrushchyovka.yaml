# A five-storey Khrushchyovka: room-sized concrete panels, a stair for each section, and blank gables.
#
# Numbers index `layouts`, {...}+ repeats, and | starts the next side: front, left, back, and right as the left.
# On floor 0, stairs become entrances and balconies become windows. Higher up, some balconies are glazed in.
grammar: "{0 2 1 2 6}+ | {5}+ 2 {5}+ | {3 0 2 6 3}+ [0: 1 > 4 0 > 3 6 > 3] [1: 6 > 0] [2: 0 > 7] [3: 6 > 0] [4: 0 > 7 6 > 0]"

layouts:                                      # a window is [left, bottom, width, height]
  - {id: balcony, width: 3.2, height: 2.7, window: [0.55, 0.15, 2.1, 2.2], look: balcony}        # 0
  - {id: stairs, width: 2.6, height: 2.7, window: [0.4, 1.75, 1.8, 0.75], look: stairwell}       # 1
  - {id: kitchen, width: 2.6, height: 2.7, window: [0.65, 0.9, 1.3, 1.45]}                       # 2
  - {id: room, width: 3.2, height: 2.7, window: [0.6, 0.9, 2.0, 1.45]}                           # 3
  - {id: entrance, width: 2.6, height: 2.7, window: [0.65, 0, 1.3, 2.3], look: entrance}         # 4
  - {id: gable, width: 2.4, height: 2.7}                                                         # 5
  # A balcony whose opening starts over its parapet is glazed in.
  - {id: veranda, width: 3.2, height: 2.7, window: [0.3, 1.05, 2.6, 1.4], look: balcony}         # 6
  - {id: sunroom, width: 3.2, height: 2.7, window: [0.3, 1.15, 2.6, 1.3], look: balcony}         # 7

floors: 5                                     # where the tags give neither floors nor a height
basement: 0.8
attic: 0.4
overhang: 0.45

colours:                                      # each building picks one of each list
  panel: ["#c4c4c2", "#b0b3b7", "#c6c2b6", "#b6bac0", "#bab6b2"]
  basement: ["#6f6c67", "#6e5e58"]
  balcony: ["#7f9a8c", "#7d98b0", "#9c7262", "#b8ab80"]
  door: ["#5a3a2c", "#3d5446", "#4a5058"]

satellite: {longitude: 36}                    # geostationary, in degrees east
things:                                       # each needs a clear place beside or under the window
  - {mesh: dish, share: 0.25, layouts: [kitchen, room], min_floor: 1}
  - {mesh: conditioner, share: 0.25, layouts: [kitchen, room], min_floor: 1}

attachments:                                  # on the roof
  - {mesh: aerial, every: 180, most: 6, margin: 2}
  - {mesh: roof_vent, every: 90, most: 12, margin: 2.5}
