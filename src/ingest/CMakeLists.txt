varve_room(ingest USES maintain LIBRARIES simdjson::simdjson lib::re2 lib::aws-cpp-sdk-core
           lib::aws-cpp-sdk-sqs lib::aws-crt-cpp OpenSSL::Crypto)
