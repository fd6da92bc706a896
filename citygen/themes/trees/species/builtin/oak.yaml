# A broad, round-headed oak on a short, stout trunk
materials:
  bark: {pattern: furrowed, colours: ["#38312a", "#9c9282"]}
  leaves: {pattern: lobed, colours: ["#3b5228", "#7b9450"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0, 4, 0], [0, 8, 0], [0, 11, 0]]
    radius: [0.55, 0.48, 0.3, 0.17, 0.06]
    flare: 1.5
    wander: 0.5
    sides: 9
  limbs:
    type: branches
    parent: trunk
    material: bark
    count: [20, 21]
    span: [0.33, 0.98]
    length: [6.5, 7.2]
    profile: [1, 1.06, 0.92, 0.6]
    angle: [74, 81]
    closing: 50
    bend: [10, 22]
    wander: 11
    thickness: [0.5, 0.68]
    taper: 0.85
    segments: 4
    sides: 4
  boughs:
    type: branches
    parent: limbs
    material: bark
    count: 4
    span: [0.35, 1]
    length: [1.9, 2.5]
    angle: [45, 75]
    closing: 35
    bend: [10, 35]
    wander: 22
    thickness: 0.6
    segments: 2
    sides: 3
    level: 0.3
  foliage:
    type: leaves
    parent: boughs
    material: leaves
    count: 13
    span: [0.15, 1]
    size: [1.7, 2.2]
    angle: [30, 90]
    scatter: 0.85
    shade: 0.65
    hang: -0.1
