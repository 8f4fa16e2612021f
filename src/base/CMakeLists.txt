varve_room(base LIBRARIES hwy::hwy ICU::i18n ICU::uc OpenSSL::Crypto simdjson::simdjson)
target_include_directories(varve_base PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(varve_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(varve_base PUBLIC VARVE_VERSION="${PROJECT_VERSION}")
