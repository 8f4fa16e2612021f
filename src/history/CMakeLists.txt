varve_room(history USES config lake delta)
