add_executable(bench_ask ask.cc)
target_link_libraries(bench_ask PRIVATE varve::query)
add_executable(bench_floor floor.cc)
target_link_libraries(bench_floor PRIVATE varve::load)
add_executable(bench_inflate inflate.cc)
target_link_libraries(bench_inflate PRIVATE varve::base lib::isal)
add_executable(bench_time time.cc)
set_target_properties(bench_ask bench_floor bench_inflate bench_time
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
