varve_room(base LIBRARIES hwy::hwy OpenSSL::Crypto)
target_link_libraries(varve_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(varve_base PUBLIC VARVE_VERSION="${PROJECT_VERSION}")
