# Settings of "fatscan check"; fatscan.yaml(5) describes them.
# Lists are in CMake's syntax: 80-real is SASS, 80-virtual is PTX, and 80 is both.
arch: 75-real;80-real;90
min-driver: 525
overrides: # where several match, the last one's list holds
  - source: "scale.cu"
    arch: 75-real;90-real
