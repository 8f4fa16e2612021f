# find_package(varve) defines the target varve::varve.
if(TARGET varve::varve)
  return()
endif()

# `./dev install` leaves only a link to this folder in its prefix.
get_filename_component(_varve_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_varve_prefix "${_varve_folder}/../../.." ABSOLUTE)

add_library(varve::varve SHARED IMPORTED)
set_target_properties(varve::varve PROPERTIES
  IMPORTED_LOCATION "${_varve_prefix}/lib/libvarve.so"
  INTERFACE_INCLUDE_DIRECTORIES "${_varve_prefix}/include"
  INTERFACE_COMPILE_FEATURES cxx_std_23
  # The library's own dependencies are beside it, and are no business of the linker's.
  INTERFACE_LINK_OPTIONS "LINKER:--allow-shlib-undefined")
unset(_varve_folder)
unset(_varve_prefix)
