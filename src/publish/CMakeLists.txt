varve_room(publish USES query)
