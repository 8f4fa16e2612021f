varve_room(query USES explain maintain LIBRARIES OpenSSL::Crypto)
