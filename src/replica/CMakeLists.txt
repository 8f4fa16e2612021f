varve_room(replica USES table tasks LIBRARIES OpenSSL::Crypto)
