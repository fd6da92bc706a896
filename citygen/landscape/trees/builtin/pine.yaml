# A Scots pine: a tall bare trunk, orange above, under flat pads of blue-green needles
materials:
  bark: {pattern: plated, colours: ["#3a2a20", "#c79468"], width: 0.8}
  needles: {pattern: needles, colours: ["#1f3a22", "#5b8150"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0, 7, 0], [0, 14, 0], [0, 20, 0]]
    radius: [0.3, 0.25, 0.18, 0.03]
    tint: ["#9aa6b4", "#b4b8c0", "#fff0e0", "#fff0e0"]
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
    count: [22, 26]
    span: [0.45, 0.99]
    length: [3, 4.6]
    profile: [0.9, 1, 0.7, 0.22]
    angle: [88, 102]
    closing: 38
    bend: [15, 35]
    wander: 10
    thickness: [0.35, 0.45]
    sides: 4
  twigs:
    type: branches
    parent: limbs
    count: 7
    follow: 0.6
    span: [0.45, 1]
    length: [0.6, 1.1]
    angle: [35, 70]
    bend: 20
    sides: 0
  foliage:
    type: leaves
    parent: twigs
    material: needles
    count: 7
    span: [0, 0.9]
    size: [0.9, 1.3]
    angle: [25, 70]
    hang: -0.15
    scatter: 0.15
