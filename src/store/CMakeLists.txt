varve_room(store USES base)
