# A Scots pine: a tall bare trunk, orange above, under flat pads of blue-green needles
materials:
  bark: {pattern: plated, colours: ["#4a382d", "#d2a279"], width: 0.8}
  needles: {pattern: needles, colours: ["#33492f", "#748f62"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0, 7, 0], [0, 14, 0], [0, 20, 0]]
    radius: [0.3, 0.25, 0.18, 0.03]
    tint: ["#a8b8cc", "#c4c8d0", "#fff0e0", "#fff0e0"]
    flare: 1.3
    wander: 0.35
    sides: 8
  stubs:
    type: branches
    parent: trunk
    material: bark
    count: [4, 7]
    placement: random
    span: [0.22, 0.45]
    length: [0.5, 1.6]
    angle: [80, 105]
    wander: 15
    thickness: [0.12, 0.18]
    tint: "#8894a0"
    sides: 3
    segments: 2
  limbs:
    type: branches
    parent: trunk
    material: bark
    count: [23, 26]
    span: [0.45, 1]
    length: [3.2, 4.4]
    profile: [0.9, 1, 0.72, 0.45, 0.15]
    angle: [88, 102]
    closing: 28
    bend: [5, 20]
    wander: 6
    thickness: [0.35, 0.45]
    sides: 3
  twigs:
    type: branches
    parent: limbs
    count: 9
    follow: 0.6
    span: [0.35, 1]
    length: [0.5, 1]
    angle: [25, 60]
    bend: 15
    sides: 0
  foliage:
    type: leaves
    parent: twigs
    material: needles
    count: 6
    span: [0, 0.9]
    size: [0.95, 1.3]
    angle: [20, 60]
    hang: -0.1
    scatter: 0.15
    roll: 75
    shade: 0.55
