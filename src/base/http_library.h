// cpp-httplib, with the settings that every user of it in one program must share.
#pragma once

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 128
#include <httplib.h>  // IWYU pragma: export
