# yaml-language-server: $schema=config.schema.json
# Every key, explained. Only objects[].name is required, and paths are relative to this file.
#   citygen build data/samples/osm.gpkg configs/full.yaml

crs: EPSG:3067                 # in metres; default: the source's if it is true to scale, else the UTM zone
origin: [385000, 6672000]      # east and north of the model's (0, 0, 0); default: the data's centre
area: [24.93, 60.16, 24.96, 60.18]   # build only this: west, south, east, north, or a polygon file
exclude:                       # room for your own models
  ids: [way/419479428]         # the cathedral
  # area: airport.geojson

source:
  layer: multipolygons         # default: the layer that holds the buildings
  crs: EPSG:4326               # only needed if the file's own is missing or wrong
  # id_tag: ref                # default: the OpenStreetMap id, a column "id", or a hash of the outline
  # encoding: CP1251           # of a Shapefile or CSV whose own is missing or wrong
  engine: pyogrio              # or fiona

material_dirs: [materials]     # searched before the built-in materials
textures:
  size: 1024                   # pixels across a built-in texture
  embed: false                 # true puts the images inside each tile
  lit_windows: false           # true adds emissive maps, for night scenes
keep_tags: [name]              # stored for inspection, besides the tags that objects use
attribution: Sample of central Helsinki   # added to the credit in the manifest and in each tile

objects:                       # a feature belongs to the first object that selects it
  - name: sheds
    vector_tag: building=shed|kiosk|service|utility
    ground_floor_offset: 0     # no pedestal
    split_length: none         # one mesh for all of them
    materials:
      - base: garage

  - name: blocks               # names its tiles: blocks_385_6672.glb
    enabled: true              # false leaves its tiles as they are
    # source: {path: other.gpkg, layer: blocks}   # read this object from somewhere else
    vector_tag: building       # key, key=a|b, key!=a|b, or a list of them; omitted: every polygon
    floor_number_tag: building:levels   # any *_tag may be a list: the first with a value counts
    height_tag: height         # from the ground to the top; it wins over the floors
    height_unit: m             # or ft, for values that name no unit
    category_tag: building
    missing_values: [-1, unknown]   # codes that only mean unknown
    guesses:                   # floors where the tags give neither floors nor a height
      - {footprint: {max: 100}, floors: 1}          # square metres
      - {footprint: {min: 500}, floors: [4, 5, 6]}  # a stable pick for each building
    default_floors: 3          # where no guess matches
    floor_height: 3            # metres
    ground_floor_offset: 1     # the pedestal's height
    ground_floor_height: 3     # default: floor_height
    floors_per_texture: 2      # upper floors in one texture
    align: stretch             # start, center or stretch
    corner_angle: 20           # degrees; a gentler turn does not end a wall
    split_length: 500          # a cell's side, or none
    materials:                 # the first matching entry wins
      - {floors: {min: 10}, base: glass}
      - {category: [apartments, hotel], base: [brick, panel]}   # a stable pick for each building
      - {category: [public, church, museum], base: stone}
      - {default: true, base: [plaster, plaster_ochre, plaster_rose]}
      # A numeric category_tag can use ranges: {category: {min: 1900, max: 1950}, base: brick}
