varve_room(config USES formats store)
