varve_room(history USES config lake formats delta duck tasks LIBRARIES OpenSSL::Crypto)
