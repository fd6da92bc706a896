# yaml-language-server: $schema=config.schema.json
# Central Helsinki on flat ground, with its mapped trees. docs/terrain.md and docs/planting.md list every key.
#   citygen build data/samples/osm.gpkg configs/landscape.yaml

objects: default
exclude: {ids: [way/123811631]}  # a park that the edge of the sample cuts to nothing

# elevation: {dem: heights.tif}  # with this, the terrain is that raster's
terrain: true

trees:
  sources:                       # a feature belongs to the first that selects it
    - {vector_tag: natural=tree, species: [oak, oak, birch]}
    - {vector_tag: natural=tree_row, species: poplar, spacing: 8}
    - {vector_tag: [natural=wood, landuse=forest]}
    - {vector_tag: leisure=park, species: [oak, birch], spacing: 28}
  species_names: {Tilia: oak}    # for the tags genus, species, taxon and leaf_type
