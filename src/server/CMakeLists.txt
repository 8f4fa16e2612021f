varve_room(server USES api pg LIBRARIES OpenSSL::SSL OpenSSL::Crypto)
include(console/console.cmake)
