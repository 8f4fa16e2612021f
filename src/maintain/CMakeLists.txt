varve_room(maintain USES load replica tasks)
