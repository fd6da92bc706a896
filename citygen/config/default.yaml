# What `citygen build SOURCE` uses when no config is given.
# Each list of tags names OpenStreetMap's first, then Overture's, then common others.
keep_tags: [name]
objects:
  - name: buildings
    vector_tag: building
    floor_number_tag: ["building:levels", num_floors, floors]
    height_tag: height
    category_tag: [building, class, subtype, type]
    missing_values: [-1]  # Microsoft's unknown height
    guesses:
      - category: [garage, garages, carport, shed, hut, kiosk, cabin, bungalow, roof, service, outbuilding,
                   greenhouse, barn, cowshed, stable, farm_auxiliary, agricultural, supermarket]
        floors: 1
      - {category: [industrial, warehouse, manufacture, hangar], floors: [1, 2]}
      - {footprint: {max: 70}, floors: 1}
      - {category: [house, detached, semidetached_house, farm, terrace], floors: 2}
      - {footprint: {max: 300}, floors: 2}
      - {footprint: {max: 600}, floors: [2, 3, 4]}
      - {floors: [4, 5, 5, 6]}
    floors_per_texture: 2
    align: stretch
    materials:
      - default: true
        base: [plaster, plaster_ochre, plaster_rose, plaster_sage, plaster_white, brick, brick_buff, stone]
      - floors: {min: 20}
        base: [glass, glass, glass, stone, brick_buff]
      - floors: {min: 11}
        base: [glass, stone, panel, brick, brick_buff]
      - category: [house, detached, semidetached_house, bungalow, farm]
        base: [plaster, plaster_white, plaster_ochre, timber, timber_red, brick]
      - category: [apartments, dormitory, hotel]
        base: [plaster, plaster_ochre, plaster_rose, plaster_white, brick, brick_buff, panel]
      - category: [office, commercial]
        base: [glass, glass, stone, brick_buff]
      - category: [retail, supermarket, hospital, medical, parking]
        base: [panel, glass, brick_buff]
      - category: [school, university, college, kindergarten, education]
        base: [brick, plaster_ochre, stone]
      - category: [public, civic, government, museum, theatre, train_station, transportation, entertainment]
        base: stone
      - category: [church, cathedral, chapel, mosque, synagogue, temple, religious]
        base: [stone, plaster_white]
      - category: [industrial, warehouse, manufacture, hangar, storage_tank, silo, roof]
        base: metal
      - category: [barn, cabin, cowshed, farm_auxiliary, hut, kiosk, shed, stable, agricultural]
        base: [timber, timber_red]
      - category: [garage, garages, carport, service, outbuilding]
        base: garage
      - category: [greenhouse, conservatory, glasshouse]
        base: glass
