# Built by `./dev package`. A test holds these versions against environment.yml.
package:
  name: varve
  version: 0.1.0

source:
  path: ..
  filter: [CMakeLists.txt, LICENSE, cmake/, examples/demo/, examples/embed/, include/, src/]

build:
  script:
    - >-
      cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DVARVE_TESTS=OFF
      -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_LINKER_TYPE=MOLD
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - clangxx 22.1.0.*
    - cmake 4.*
    - mold 2.40.4.*
    - ninja 1.13.*
    # The oldest C++ and C libraries that the program runs on.
    - libstdcxx-devel_${{ target_platform }} 16.*
    - sysroot_${{ target_platform }} 2.34.*
  host:
    - libgcc >=16
    - libstdcxx >=16
    - libarrow 23.0.1.*
    - libparquet 23.0.1.*
    - aws-sdk-cpp
    - aws-crt-cpp
    - libhwy 1.4.0.*
    - xxhash 0.8.3.*
    - simdjson 4.6.*
    - cli11 2.7.2.*
    - tomlplusplus 3.3.0.*
    - fmt 12.*
    - nlohmann_json 3.12.0.*
    - fast_float 8.1.0.*
    - isa-l 2.32.*
    - lz4-c 1.10.*
    - snappy 1.2.*
    - zstd 1.5.*
    - bzip2 1.0.8.*
    - liblzma-devel 5.*
    - libarchive 3.* lgpl*
    - expat 2.*
    - libpq
    - libiconv
    - icu
    - openssl 3.*
    - libcurl 8.*
    - re2
    - cpp-httplib 0.43.2.*
  run:
    - libgcc >=16
    - libstdcxx >=16
    - libduckdb 1.5.1.*
    - duckdb-extension-httpfs 1.5.1.*

tests:
  - package_contents:
      files:
        - include/varve/project.h
        - lib/cmake/varve/varve-config.cmake
        - share/bash-completion/completions/varve
        - share/fish/vendor_completions.d/varve.fish
        - share/zsh/site-functions/_varve
  - files:
      source:
        - examples/demo/
    script:
      - test "$(varve --version)" = "varve $PKG_VERSION"
      - examples/demo/run "$(command -v varve)" demo
  - files:
      source:
        - examples/embed/
    requirements:
      run: [clangxx 22.1.0.*, cmake 4.*, ninja 1.13.*]
    script:
      - cmake -S examples/embed -B embed -G Ninja -DCMAKE_CXX_COMPILER=clang++
      - cmake --build embed
      - embed/embed story

about:
  summary: A bitemporal, governed history of the files and streams in a data lake
  license: Apache-2.0
  license_file: LICENSE
