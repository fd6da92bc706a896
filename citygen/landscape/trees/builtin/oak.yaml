# A broad, round-headed oak on a short, stout trunk
materials:
  bark: {pattern: furrowed, colours: ["#38312a", "#9c9282"]}
  leaves: {pattern: lobed, colours: ["#3b5228", "#7b9450"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0, 4, 0], [0, 8, 0], [0, 11.5, 0]]
    radius: [0.55, 0.48, 0.3, 0.17, 0.06]
    flare: 1.5
    wander: 0.5
    sides: 9
  limbs:
    type: branches
    parent: trunk
    material: bark
    count: [15, 16]
    span: [0.3, 0.98]
    length: [6.6, 7.6]
    profile: [1, 1.03, 0.85, 0.48]
    angle: [74, 82]
    closing: 55
    bend: [8, 22]
    wander: 13
    thickness: [0.45, 0.62]
    taper: 0.85
    segments: 4
    sides: 4
  boughs:
    type: branches
    parent: limbs
    material: bark
    count: 6
    follow: 0.3
    span: [0.4, 1]
    length: [1.9, 2.7]
    angle: [45, 75]
    closing: 25
    bend: [10, 35]
    wander: 22
    thickness: 0.6
    segments: 2
    sides: 3
  foliage:
    type: leaves
    parent: boughs
    material: leaves
    count: 12
    span: [0.3, 1]
    size: [1.6, 2.1]
    angle: [30, 90]
    scatter: 0.8
    shade: 0.65
    hang: -0.1
