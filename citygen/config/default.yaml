# What `citygen build SOURCE` uses when no config is given.
# Each list of tags names OpenStreetMap's first, then Overture's.
keep_tags: [name]
objects:
  - name: buildings
    vector_tag: building
    floor_number_tag: ["building:levels", num_floors]
    height_tag: height
    category_tag: [building, class, subtype]
    default_floors: 2
    floors_per_texture: 2
    align: stretch
    materials:
      - default: true
        base: [plaster, plaster_ochre, plaster_rose, plaster_sage, plaster_white, brick, brick_buff, stone]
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
