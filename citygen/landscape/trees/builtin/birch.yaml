# A silver birch: a slender white trunk and a light crown of hanging twigs
materials:
  bark: {pattern: papery, colours: ["#22201d", "#f1eee4"]}
  leaves: {pattern: toothed, colours: ["#4a6e22", "#93b348"]}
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
    count: [22, 25]
    span: [0.24, 0.98]
    length: [3.4, 4.6]
    profile: [0.9, 1, 0.75, 0.3]
    angle: [32, 48]
    closing: 18
    bend: [-45, -15]
    wander: 8
    thickness: [0.3, 0.42]
    tint: [white, "#6a5a50"]
    sides: 3
    segments: 4
  twigs:
    type: branches
    parent: limbs
    count: 6
    follow: 0.6
    span: [0.3, 1]
    length: [1.1, 1.9]
    angle: [40, 80]
    bend: [-130, -80]
    sides: 0
  foliage:
    type: leaves
    parent: twigs
    material: leaves
    count: 6
    span: [0, 0.9]
    size: [1.1, 1.6]
    width: 0.8
    hang: 0.55
    scatter: 0.2
    shade: 0.45
