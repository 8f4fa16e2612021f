varve_room(api USES alert ingest onboard publish pull query LIBRARIES Arrow::arrow_shared)

# libvarve.so exports what include/varve declares, and nothing else.
add_library(varve_library SHARED $<TARGET_OBJECTS:varve_api> $<TARGET_OBJECTS:varve_base>)
target_link_libraries(varve_library PRIVATE varve::api)
target_link_options(varve_library PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(varve_library PROPERTIES OUTPUT_NAME varve SOVERSION ${PROJECT_VERSION}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS varve_library LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/varve DESTINATION include)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(varve-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES varve-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/varve-config-version.cmake
        DESTINATION lib/cmake/varve)
