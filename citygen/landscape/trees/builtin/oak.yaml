# A broad, round-headed oak on a short, stout trunk
materials:
  bark: {pattern: furrowed, colours: ["#2a231c", "#8a7d6a"]}
  leaves: {pattern: lobed, colours: ["#2c4a19", "#6b8f34"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0, 4, 0], [0, 8, 0], [0, 13, 0]]
    radius: [0.55, 0.48, 0.3, 0.17, 0.06]
    flare: 1.5
    wander: 0.5
    sides: 9
  limbs:
    type: branches
    parent: trunk
    material: bark
    count: [11, 13]
    span: [0.22, 0.97]
    length: [6.3, 8]
    profile: [1, 1, 0.8, 0.45]
    angle: [75, 92]
    closing: 65
    bend: [10, 30]
    wander: 20
    thickness: [0.45, 0.62]
    taper: 0.85
    segments: 4
    sides: 5
  boughs:
    type: branches
    parent: limbs
    material: bark
    count: 7
    follow: 0.5
    span: [0.35, 1]
    length: [2.2, 3.3]
    angle: [45, 75]
    closing: 25
    bend: [0, 25]
    wander: 22
    thickness: 0.6
    segments: 2
    sides: 3
  foliage:
    type: leaves
    parent: boughs
    material: leaves
    count: 13
    span: [0.3, 1]
    size: [1.6, 2.2]
    angle: [30, 90]
    scatter: 0.5
