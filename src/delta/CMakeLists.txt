varve_room(delta USES store
           LIBRARIES Arrow::arrow_shared Parquet::parquet_shared lib::isal lib::lz4 lib::snappy)
