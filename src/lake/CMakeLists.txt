varve_room(lake USES store)
