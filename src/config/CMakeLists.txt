varve_room(config USES store)
