# A Scots pine: a tall bare trunk, orange above, under flat pads of blue-green needles
materials:
  bark: {pattern: plated, colours: ["#4a382d", "#d2a279"], width: 0.8}
  needles: {pattern: needles, colours: ["#3c5236", "#819b6c"]}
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
    count: [22, 24]
    span: [0.45, 1]
    length: [3, 4]
    profile: [0.9, 1, 0.72, 0.45, 0.15]
    angle: [88, 102]
    closing: 28
    bend: [10, 22]
    wander: 5
    thickness: [0.4, 0.5]
    sides: 3
  twigs:
    type: branches
    parent: limbs
    count: 10
    follow: 0.6
    span: [0.45, 1]
    length: [0.7, 1.25]
    angle: [35, 80]
    bend: 10
    sides: 0
    level: 0.85
  foliage:
    type: leaves
    parent: twigs
    material: needles
    count: 6
    span: [0, 1]
    size: [0.8, 1.1]
    angle: [20, 60]
    hang: -0.35
    scatter: 0.2
    roll: 60
    shade: 0.55
