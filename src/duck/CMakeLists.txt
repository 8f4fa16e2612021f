varve_room(duck USES base
           LIBRARIES AdbcDriverManager::adbc_driver_manager_shared ${CMAKE_DL_LIBS})
