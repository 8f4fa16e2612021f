varve_room(duck USES base LIBRARIES ${CMAKE_DL_LIBS})
