varve_room(table USES config lake formats delta duck)
