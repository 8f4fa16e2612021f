// The HTTP client under every request to AWS. It is the SDK's own, but heeds the current call
// (base/call.h) while it waits for a server.
#pragma once

#include <aws/core/http/HttpClientFactory.h>

#include <memory>

namespace varve::store {

std::shared_ptr<Aws::Http::HttpClientFactory> heedful_http_clients();

}  // namespace varve::store
