varve_room(onboard USES replica)
