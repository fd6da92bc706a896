# A planning model: most buildings in plain white card, public ones in brick under a green roof.
# The folder shows both ways to use your own files: a whole family (card), and one child of a
# built-in family (brick_roof). For a family with images, start from `citygen materials --copy brick`.
material_dirs: [materials]
objects:
  - name: buildings
    vector_tag: building
    floor_number_tag: building:levels
    height_tag: height
    category_tag: building
    default_floors: 4
    align: stretch
    materials:
      - {default: true, base: card}
      - {category: [public, school, university, museum, train_station], base: brick}
