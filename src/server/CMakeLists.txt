varve_room(server USES query LIBRARIES OpenSSL::SSL OpenSSL::Crypto)
include(console/console.cmake)
