varve_room(worker USES duck pg)

# It holds no code for storage, and loads few libraries.
add_executable(varve-worker main.cc)
target_link_libraries(varve-worker PRIVATE varve::worker)
set_target_properties(varve-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS varve-worker DESTINATION libexec)
