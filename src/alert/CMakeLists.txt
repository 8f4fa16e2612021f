varve_room(alert USES explain tasks LIBRARIES CURL::libcurl)
