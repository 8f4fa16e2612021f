# What it takes to build and run Varve. Test tools and linters are in environment-test.yml.
name: varve
channels:
  - conda-forge
dependencies:
  - clangxx 22.1.0
  - compiler-rt 22.1.0
  - cmake 4.*
  - ninja 1.13.*
  - ccache 4.*
  - mold 2.40.4
  - libarrow 23.0.1
  - libparquet 23.0.1
  - libduckdb 1.5.1
  - duckdb-extension-httpfs 1.5.1
  - aws-sdk-cpp
  - libhwy 1.4.0
  - xxhash 0.8.3
  - simdjson 4.6.*
  - cli11 2.7.2
  - tomlplusplus 3.3.0
  - fmt 12.*
  - nlohmann_json 3.12.0
  - fast_float 8.1.0
  - isa-l 2.32.*
  - lz4-c 1.10.*
  - snappy 1.2.*
  - zstd 1.5.*
  - bzip2 1.0.8
  - liblzma-devel 5.*
  - libarchive 3.* lgpl*
  - expat 2.*
  - libpq
  - libiconv
  - icu
  - openssl 3.*
  - libcurl 8.*
  - re2
  - cpp-httplib 0.43.2
  - gtest 1.*
