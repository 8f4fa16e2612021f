# The command line may use every other room.
get_property(folders DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY SUBDIRECTORIES)
list(TRANSFORM folders REPLACE ".*/" "" OUTPUT_VARIABLE rooms)
list(REMOVE_ITEM rooms cli)
varve_room(cli USES ${rooms} LIBRARIES CLI11::CLI11 CURL::libcurl)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
list(TRANSFORM commands REPLACE ".*/(.*)\\.cc" "VARVE_COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}\n")
target_include_directories(varve_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(varve-engine main.cc)
target_link_libraries(varve-engine PRIVATE varve::cli)
set_target_properties(varve-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS varve-engine DESTINATION libexec)
