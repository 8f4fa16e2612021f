find_package(Iconv REQUIRED)
varve_room(formats USES base store
           LIBRARIES BZip2::BZip2 FastFloat::fast_float Iconv::Iconv Parquet::parquet_shared hwy::hwy
                     lib::archive lib::expat lib::isal lib::lzma simdjson::simdjson zstd::libzstd_shared)

# Highway would compile the scanner for a dozen instruction sets. These gain nothing over one that
# is kept: AVX-512, AVX2, NEON, and the baseline.
target_compile_definitions(varve_formats PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE|HWY_NEON_BF16)")
