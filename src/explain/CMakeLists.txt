varve_room(explain USES load)
