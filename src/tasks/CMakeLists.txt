varve_room(tasks USES config formats LIBRARIES simdjson::simdjson)

# The Spark driver is held in the program, as a string.
file(READ spark_driver.py driver)
file(CONFIGURE OUTPUT spark_driver.inc CONTENT "R\"python(@driver@)python\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS spark_driver.py)
target_include_directories(varve_tasks PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
