# Every building, with its tagged number of floors, in the built-in plaster.
objects:
  - {name: buildings, vector_tag: building, floor_number_tag: "building:levels"}
