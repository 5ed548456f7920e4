# Settings of "fatscan check"; fatscan.yaml(5) describes them.
# Lists are in CMake's syntax: 80-real is SASS, and 80-virtual is PTX.
arch: 75-real;80-real;90-real;90-virtual
min-driver: 525
on: ["8.0@cuda12.0", "8.6@cuda12.0", "8.9@cuda12.0", "10.0@cuda12.7", "10.3@cuda12.9",
      "10.7@cuda13.4", "12.0@cuda12.8", "12.1@cuda12.9"]
overrides: # where several match, the last one's list holds
  - source: "scale.cu"
    arch: 75-real;90-real
