varve_room(query USES duck formats history lake tasks LIBRARIES OpenSSL::Crypto)
