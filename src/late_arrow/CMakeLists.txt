# Arrow brings fifty libraries with it, which take as long to load as all of the engine's others. So
# the engine's code that uses it is in varve-arrow.so, which is loaded when it is first called.
add_library(varve-arrow MODULE module.cc)
target_link_libraries(varve-arrow PRIVATE varve::api)
target_link_options(varve-arrow PRIVATE LINKER:--no-undefined)
set_target_properties(varve-arrow PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS varve-arrow DESTINATION libexec)

# The linker finds these first, and so never takes the real functions from the rooms' archives.
add_library(varve_stand_ins OBJECT stand_ins.cc)
target_link_libraries(varve_stand_ins PRIVATE varve::api)
target_link_libraries(varve-engine PRIVATE varve_stand_ins)
add_dependencies(varve-engine varve-arrow)
