# citygen facade configs/rules/repeat.yaml --size 9x6 --floors 2
walls:
  repeat: {axis: z, max: 3.5, each: row}      # 7 m make two rows
rules:
  row:
    repeat: {axis: x, max: 2.5, each: {mesh: coffer}}   # 9 m make four bays of 2.25 m
