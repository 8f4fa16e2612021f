varve_room(replica USES table LIBRARIES OpenSSL::Crypto)
