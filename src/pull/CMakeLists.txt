varve_room(pull USES onboard
           LIBRARIES Arrow::arrow_shared CURL::libcurl Parquet::parquet_shared lib::pq lib::re2)
