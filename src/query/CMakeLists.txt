varve_room(query USES duck formats history lake LIBRARIES OpenSSL::Crypto)
