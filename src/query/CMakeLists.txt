varve_room(query USES explain maintain worker LIBRARIES OpenSSL::SSL OpenSSL::Crypto)
add_dependencies(varve_query varve-worker)
