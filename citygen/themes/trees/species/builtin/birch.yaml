# A silver birch: a slender white trunk and a light crown of hanging twigs
materials:
  bark: {pattern: papery, colours: ["#22201d", "#f1eee4"]}
  leaves: {pattern: toothed, colours: ["#587538", "#9db562"]}
components:
  trunk:
    type: trunk
    material: bark
    path: [[0, 0, 0], [0, 5, 0], [0, 11, 0], [0, 16.5, 0]]
    radius: [0.2, 0.16, 0.1, 0.015]
    flare: 1.4
    wander: 0.45
    sides: 7
    segments: 10
  limbs:
    type: branches
    parent: trunk
    material: bark
    count: [27, 30]
    span: [0.26, 0.99]
    length: [3.4, 4.3]
    profile: [0.9, 1, 0.75, 0.35]
    angle: [36, 50]
    closing: 24
    bend: [-35, -15]
    wander: 5
    thickness: [0.3, 0.42]
    tint: [white, "#6a5a50"]
    sides: 3
    segments: 4
  twigs:
    type: branches
    parent: limbs
    count: 8
    follow: 0.6
    span: [0.3, 1]
    length: [1.3, 2.4]
    angle: [40, 80]
    bend: [-130, -80]
    sides: 0
  foliage:
    type: leaves
    parent: twigs
    material: leaves
    count: 6
    span: [0, 0.9]
    size: [0.75, 1.2]
    width: 0.8
    hang: 0.7
    scatter: 0.4
    shade: 0.45
    roll: 60
