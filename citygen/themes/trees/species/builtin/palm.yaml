# A feather palm: a ringed, leaning trunk under a head of arching fronds
materials:
  bark: {pattern: ringed, colours: ["#40342a", "#a6957c"]}
  fronds: {pattern: frond, colours: ["#4c6b35", "#92ad5e"]}
  dry: {pattern: frond, colours: ["#78664a", "#bba87c"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0.5, 5, 0], [0.6, 10.5, 0]]
    radius: [0.3, 0.26, 0.24, 0.23, 0.22, 0.22, 0.24, 0.34]
    tint: [white, white, white, white, "#c0a880"]
    flare: 1.6
    wander: 0.4
    turn: [0, 360]
    sides: 10
    segments: 14
  fronds:
    type: leaves
    parent: trunk
    material: fronds
    count: [42, 48]
    span: [0.97, 1]
    size: [4.1, 4.9]
    profile: [0.95, 1, 0.8]
    angle: [92, 106]
    closing: 90
    width: 0.25
    bend: -75
    fold: 20
    segments: 7
    facing: up
    roll: 25
    shade: 0.3
  dead:
    like: fronds
    material: dry
    count: [5, 8]
    span: [0.95, 0.97]
    size: [2.6, 3.3]
    angle: [125, 150]
    closing: 0
    bend: -35
    fold: -35
    segments: 4
