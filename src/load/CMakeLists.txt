varve_room(load USES table)
