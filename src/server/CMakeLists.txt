varve_room(server USES api LIBRARIES OpenSSL::SSL OpenSSL::Crypto)
include(console/console.cmake)
