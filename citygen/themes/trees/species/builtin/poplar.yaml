# A Lombardy poplar: a tall, narrow column of upright branches
materials:
  bark: {pattern: furrowed, colours: ["#454139", "#a7a294"], width: 0.8}
  leaves: {pattern: heart, colours: ["#425f31", "#87a55a"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0, 12, 0], [0, 23, 0]]
    radius: [0.42, 0.28, 0.15, 0.02]
    flare: 1.4
    wander: 0.2
    sides: 8
  limbs:
    type: branches
    parent: trunk
    material: bark
    count: [46, 50]
    span: [0.09, 0.95]
    length: [4.2, 5.4]
    profile: [0.8, 1, 1.05, 0.85, 0.35]
    angle: [36, 46]
    closing: 14
    bend: [22, 32]
    wander: 4
    thickness: [0.2, 0.3]
    sides: 3
  foliage:
    type: leaves
    parent: limbs
    material: leaves
    count: 26
    follow: 0.7
    span: [0.15, 1]
    size: [1.2, 1.7]
    width: 0.75
    angle: [15, 50]
    hang: -0.2
    scatter: 0.4
