# packaging/conda/build sets the two variables. docs/packaging.md says what a feedstock would change.
context:
  version: ${{ env.get("FATSCAN_VERSION") }}

package:
  name: fatscan
  version: ${{ version }}

source:
  - path: ${{ env.get("FATSCAN_SOURCE") }}
    use_gitignore: false

build:
  number: 0
  skip: not linux
  python:
    version_independent: true
    entry_points:
      - fatscan = fatscan._front:main
  # site-packages lies deeper once it is installed, so its binaries keep the prefix as their RPATH.
  dynamic_linking:
    binary_relocation:
      - lib/libfatscan*
  script:
    - export CPPFLAGS="${CPPFLAGS} -I${SRC_DIR}/libiberty/include" LDFLAGS="${LDFLAGS} -L${SRC_DIR}/libiberty"
    - make -j${CPU_COUNT} install PREFIX="${PREFIX}" WITH_LZO= LIBS="-lelf -llz4 -lzstd -llzma -lz -lisal -lnettle -ljansson -lyaml -larchive -liconv -liberty"
    # The Python package holds the tool, and stands in front of it for lock files, --fetch and --run.
    - cp -r python/fatscan "${SP_DIR}"
    - mkdir "${SP_DIR}/fatscan/bin" && mv "${PREFIX}/bin/fatscan" "${SP_DIR}/fatscan/bin"
    - cp "${PREFIX}/lib/libfatscan.so.1" "${SP_DIR}/fatscan"

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - make
    - pkg-config
  host:
    - elfutils
    - isa-l
    - jansson
    - libarchive
    - libiconv
    - liblzma-devel
    - lz4-c
    - nettle
    - python 3.10.*
    - yaml
    - zlib
    - zstd
  run:
    - packaging >=25
    - pip
    - python >=3.10
    - pyyaml
    - tomli
  ignore_run_exports:
    from_package:
      - python
  run_exports:
    - ${{ pin_subpackage('fatscan', upper_bound='x') }}

tests:
  - files:
      source:
        - testdata/nvcc/libdemo-12.4.so
    script:
      - fatscan check --arch "75;80;90" testdata/nvcc/libdemo-12.4.so
  - package_contents:
      include:
        - fatscan.h
      files:
        - lib/libfatscan.so.1
        - share/man/man1/fatscan.1

about:
  summary: Predict which GPUs and drivers will load a CUDA binary
  description: |
    fatscan finds the CUDA device code in executables, libraries, wheels and conda packages, and
    checks it against a driver and GPUs, installed or described. It needs no toolkit and no GPU.
