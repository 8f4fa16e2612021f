varve_room(publish USES maintain)
