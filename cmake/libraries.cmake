# Every library comes from environment.yml.
find_package(Arrow REQUIRED)
find_package(BZip2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(FastFloat REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(OpenSSL REQUIRED)
find_package(Parquet REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(zstd REQUIRED)

# These ship no CMake package, or one that pulls in far more than the library.
foreach(library archive aws-cpp-sdk-core aws-cpp-sdk-s3 aws-cpp-sdk-sqs aws-crt-cpp expat isal lz4
                lzma pq re2 snappy xxhash)
  find_library(${library}_PATH ${library} REQUIRED)
  add_library(lib::${library} UNKNOWN IMPORTED)
  set_target_properties(lib::${library} PROPERTIES IMPORTED_LOCATION ${${library}_PATH})
endforeach()
