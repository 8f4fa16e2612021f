varve_room(delta USES store LIBRARIES Arrow::arrow_shared Parquet::parquet_shared)
