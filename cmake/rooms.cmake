# varve_room(NAME [USES rooms...] [LIBRARIES targets...])
#
# Makes the current folder the static library varve::NAME. A room's headers are reachable only
# through its own include root, so including a room that is not in USES does not compile.
function(varve_room name)
  cmake_parse_arguments(room "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  list(TRANSFORM room_USES PREPEND varve::)

  set(root ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)

  add_library(varve_${name} STATIC ${sources})
  add_library(varve::${name} ALIAS varve_${name})
  target_include_directories(varve_${name} PUBLIC ${root})
  target_link_libraries(varve_${name} PUBLIC ${room_USES} PRIVATE ${room_LIBRARIES})
  target_precompile_headers(varve_${name} REUSE_FROM varve_precompiled)
endfunction()

# Parsing the standard library and the JSON library is over half of the cost of a typical file.
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
add_library(varve_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(varve_precompiled PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(varve_precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR})
target_precompile_headers(varve_precompiled PRIVATE <precompiled.h>)
