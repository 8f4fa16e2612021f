varve_room(store USES base
           LIBRARIES lib::aws-cpp-sdk-s3 lib::aws-cpp-sdk-core lib::aws-crt-cpp CURL::libcurl)
