#include "store/s3/bucket.h"

#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadBucketRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListMultipartUploadsRequest.h>
#include <aws/s3/model/ListObjectVersionsRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <fmt/format.h>

#include <mutex>

#include "base/text.h"
#include "base/uri.h"
#include "store/aws.h"
#include "store/retry.h"
#include "store/s3/span_buffer.h"

namespace varve::store::s3 {
namespace {

namespace model = Aws::S3::Model;
using Client = Aws::S3::S3Client;

constexpr const char* kTokenHeader = "varve-write";
constexpr const char* kRegionHeader = "x-amz-bucket-region";
constexpr std::string_view kEmptyRange = "empty-range";

std::string stamp_of(std::string etag) {
  std::erase(etag, '"');
  return etag;
}

// A listing is asked to escape keys as a form does, since XML cannot carry every character.
std::string listed_key(std::string key, model::EncodingType encoding) {
  if (encoding != model::EncodingType::url) return key;
  std::ranges::replace(key, '+', ' ');
  return uri_decode(key);
}

Error classify(const AwsFailure& failure, std::string_view action) {
  Error error = failure.error(action);
  if (failure.name == "NoSuchBucket") {
    error.code = "no-bucket";
    error.hint = "create the bucket, or mend its name";
  } else if (failure.status == 404) {
    error.kind = ErrorKind::NotFound;
  } else if (failure.status == 412) {
    error.kind = ErrorKind::Conflict;
  } else if (failure.status == 409) {
    error.kind = ErrorKind::Transient;  // Two conditional writes met, and neither need have won.
  } else if (failure.status == 416) {
    error.code = kEmptyRange;
  }
  return error;
}

Error cut_short(std::string_view action, std::string url) {
  return AwsFailure{.message = "the reply is incomplete"}.error(action).at(std::move(url));
}

}  // namespace

struct Bucket::State {
  struct Connection {
    Aws::S3::S3ClientConfiguration config;
    std::unique_ptr<Client> client;
  };

  std::string name;
  Location location;
  std::mutex mutex;
  std::string found_region;
  std::shared_ptr<const Connection> connection;

  [[nodiscard]] std::string url(std::string_view key) const {
    return fmt::format("s3://{}{}{}", name, key.empty() ? "" : "/", key);
  }

  std::shared_ptr<const Connection> connect() {
    const std::lock_guard lock(mutex);
    if (connection) return connection;
    const auto credentials = aws_credentials();
    auto made = std::make_shared<Connection>();
    configure_aws(made->config, "s3", found_region.empty() ? location.region : found_region,
                  location.endpoint);
    made->config.useVirtualAddressing = made->config.endpointOverride.empty();
    made->client = std::make_unique<Client>(credentials, nullptr, made->config);
    return connection = made;
  }

  // Switches to the region that a refusal names. A region that the user stated is never left.
  bool redirect(const Aws::S3::S3Error& error, const Connection& used) {
    const auto& headers = error.GetResponseHeaders();
    const auto named = headers.find(kRegionHeader);
    if (!location.region.empty() || named == headers.end()) return false;
    if (named->second.empty() || named->second == used.config.region) return false;
    const std::lock_guard lock(mutex);
    found_region = named->second;
    connection = nullptr;
    return true;
  }

  template <class Request, class Reply>
  using Method = Aws::Utils::Outcome<Reply, Aws::S3::S3Error> (Client::*)(const Request&) const;

  template <class Request, class Reply>
  Result<Reply> send_once(Method<Request, Reply> method, Request& request, std::string_view action,
                          std::string_view key) {
    const auto used = connect();
    request.SetBucket(name);
    auto outcome = (*used->client.*method)(request);
    if (outcome.IsSuccess()) return outcome.GetResultWithOwnership();
    const AwsFailure failure = AwsFailure::of(outcome.GetError());
    Error error = classify(failure, action).at(url(key));
    if (failure.needs_new_credentials()) {
      const std::lock_guard lock(mutex);
      if (connection == used) connection = nullptr;
    }
    if (redirect(outcome.GetError(), *used)) error.kind = ErrorKind::Transient;
    return fail(std::move(error));
  }

  template <class Request, class Reply>
  Result<Reply> send(Method<Request, Reply> method, Request request, std::string_view action,
                     std::string_view key) {
    return with_retries([&] { return send_once(method, request, action, key); });
  }

  template <class Request, class Reply>
  Result<Reply> send_bytes(Method<Request, Reply> method, Request request, std::string_view bytes) {
    SpanBuffer buffer({const_cast<char*>(bytes.data()), bytes.size()}, bytes.size());
    const auto body = std::make_shared<Aws::IOStream>(&buffer);
    request.SetBody(body);
    request.SetContentLength(static_cast<int64_t>(bytes.size()));
    // Over plain HTTP the signature covers the body. Over TLS only this checksum does.
    if (!connect()->config.endpointOverride.starts_with("http://")) {
      using Aws::Utils::HashingUtils;
      request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(*body)));
    }
    return send_once(method, request, "write", request.GetKey());
  }

  Result<model::HeadObjectResult> head(const std::string& key) {
    return send(&Client::HeadObject, model::HeadObjectRequest().WithKey(key), "open", key);
  }

  // Sends the request that makes an object appear. If a reply is lost the next attempt meets the
  // first one's object, so a failure is believed only after a look at whose object is there.
  Status settle(const Upload& upload, const std::function<Status()>& attempt) {
    bool doubt = false;
    Status written = with_retries([&] {
      Status status = attempt();
      doubt |= !status && status.error().kind == ErrorKind::Transient;
      return status;
    });
    if (written || (!doubt && written.error().kind != ErrorKind::Conflict)) return written;

    auto request = model::HeadObjectRequest().WithKey(upload.key);
    const bool down = written.error().kind == ErrorKind::Transient;
    const auto found =
        down ? send_once(&Client::HeadObject, request, "open", upload.key) : head(upload.key);
    if (found) {
      const auto token = found->GetMetadata().find(kTokenHeader);
      if (token != found->GetMetadata().end() && token->second == upload.token) return {};
    }
    if (doubt)
      written.error().kind = found && upload.create ? ErrorKind::Conflict : ErrorKind::Unknown;
    return written;
  }
};

Bucket::Bucket(std::string name, Location location)
    : state_(std::make_unique<State>(std::move(name), std::move(location))) {}

Bucket::~Bucket() = default;

std::string Bucket::url(std::string_view key) const { return state_->url(key); }

Result<std::string> Bucket::region() {
  start_aws();
  const auto reply = TRY(state_->send(&Client::HeadBucket, model::HeadBucketRequest(), "open", ""));
  return reply.GetBucketRegion().empty() ? state_->connect()->config.region
                                         : reply.GetBucketRegion();
}

Result<Page> Bucket::list(const PageQuery& query) {
  start_aws();
  model::ListObjectsV2Request request;
  request.WithPrefix(query.prefix).WithEncodingType(model::EncodingType::url);
  if (query.one_level) request.SetDelimiter("/");
  if (!query.after.empty()) request.SetStartAfter(query.after);
  if (!query.token.empty()) request.SetContinuationToken(query.token);
  const auto reply = TRY(state_->send(&Client::ListObjectsV2, request, "list", query.prefix));

  Page page;
  if (reply.GetIsTruncated()) {
    page.next = reply.GetNextContinuationToken();
    if (page.next.empty() || page.next == query.token) {
      return fail(cut_short("list", url(query.prefix)));
    }
  }
  for (const model::Object& object : reply.GetContents()) {
    page.objects.push_back({listed_key(object.GetKey(), reply.GetEncodingType()),
                            static_cast<uint64_t>(object.GetSize()), stamp_of(object.GetETag()),
                            object.GetLastModified().Millis() * kMillisecond});
  }
  for (const model::CommonPrefix& folder : reply.GetCommonPrefixes()) {
    page.folders.push_back(listed_key(folder.GetPrefix(), reply.GetEncodingType()));
  }
  return page;
}

Result<ObjectInfo> Bucket::get(const std::string& key, uint64_t offset, std::span<char> into,
                               const std::string& stamp, const std::string& version) {
  start_aws();
  Result<ObjectInfo> info = with_retries([&]() -> Result<ObjectInfo> {
    std::optional<SpanBuffer> buffer;
    model::GetObjectRequest request;
    request.WithKey(key).WithRange(fmt::format("bytes={}-{}", offset, offset + into.size() - 1));
    if (!stamp.empty()) request.SetIfMatch('"' + stamp + '"');
    if (!version.empty()) request.SetVersionId(version);
    request.SetResponseStreamFactory(
        [&] { return Aws::New<Aws::IOStream>("varve", &buffer.emplace(into, 0)); });
    const auto reply = TRY(state_->send_once(&Client::GetObject, request, "read", key));

    bytes_read_ += buffer->size();
    const std::string_view range = reply.GetContentRange();
    const auto size = static_cast<uint64_t>(
        parse_integer(range.substr(range.find('/') + 1)).value_or(reply.GetContentLength()));
    if (size < offset || buffer->size() != std::min<uint64_t>(into.size(), size - offset)) {
      return fail(cut_short("read", url(key)));
    }
    return ObjectInfo{key, size, stamp_of(reply.GetETag()),
                      reply.GetLastModified().Millis() * kMillisecond};
  });
  if (info || info.error().code != kEmptyRange) return info;

  // The range lay within the version that has the stamp, so this is another and shorter one.
  if (!stamp.empty()) return fail(file_changed(url(key)));

  // No range lies within an empty object.
  const auto reply = TRY(state_->head(key));
  if (reply.GetContentLength() != 0) return fail(cut_short("read", url(key)));
  return ObjectInfo{key, 0, stamp_of(reply.GetETag()),
                    reply.GetLastModified().Millis() * kMillisecond};
}

Status Bucket::put(const Upload& upload, std::string_view bytes) {
  start_aws();
  model::PutObjectRequest request;
  request.WithKey(upload.key).AddMetadata(kTokenHeader, upload.token);
  if (upload.create) request.SetIfNoneMatch("*");
  return state_->settle(upload, [&]() -> Status {
    TRY(state_->send_bytes(&Client::PutObject, request, bytes));
    return {};
  });
}

Result<std::string> Bucket::begin(const Upload& upload) {
  start_aws();
  model::CreateMultipartUploadRequest request;
  request.WithKey(upload.key).AddMetadata(kTokenHeader, upload.token);
  return TRY(state_->send(&Client::CreateMultipartUpload, request, "write", upload.key))
      .GetUploadId();
}

Result<std::string> Bucket::put_part(const Upload& upload, int number, std::string_view bytes) {
  model::UploadPartRequest request;
  request.WithKey(upload.key).WithUploadId(upload.id).WithPartNumber(number);
  const auto attempt = [&] { return state_->send_bytes(&Client::UploadPart, request, bytes); };
  return TRY(with_retries(attempt)).GetETag();
}

Status Bucket::complete(const Upload& upload, std::span<const std::string> part_stamps) {
  model::CompletedMultipartUpload parts;
  for (int number = 0; const std::string& stamp : part_stamps) {
    parts.AddParts(model::CompletedPart().WithPartNumber(++number).WithETag(stamp));
  }
  model::CompleteMultipartUploadRequest request;
  request.WithKey(upload.key).WithUploadId(upload.id).WithMultipartUpload(parts);
  if (upload.create) request.SetIfNoneMatch("*");
  return state_->settle(upload, [&]() -> Status {
    // The status is sent before the work is done, so 200 alone proves nothing.
    const auto reply =
        TRY(state_->send_once(&Client::CompleteMultipartUpload, request, "write", upload.key));
    return reply.GetETag().empty() ? fail(cut_short("write", url(upload.key))) : Status();
  });
}

Status Bucket::abandon(const Upload& upload) {
  auto request = model::AbortMultipartUploadRequest().WithKey(upload.key).WithUploadId(upload.id);
  const auto reply =
      state_->send_once(&Client::AbortMultipartUpload, request, "remove", upload.key);
  return reply || reply.error().kind == ErrorKind::NotFound ? Status() : fail(reply.error());
}

Result<Bucket::Removal> Bucket::remove(const std::string& key, const std::string& version) {
  start_aws();
  auto request = model::DeleteObjectRequest().WithKey(key);
  if (!version.empty()) request.SetVersionId(version);
  const auto reply = state_->send(&Client::DeleteObject, request, "remove", key);
  if (!reply && reply.error().kind != ErrorKind::NotFound) return fail(reply.error());
  return reply && version.empty() && reply->GetDeleteMarker() ? Removal::Hidden : Removal::Gone;
}

Result<std::vector<OldVersion>> Bucket::old_versions(const std::string& prefix) {
  start_aws();
  model::ListObjectVersionsRequest request;
  request.WithPrefix(prefix).WithEncodingType(model::EncodingType::url);
  std::vector<OldVersion> old, markers;
  for (bool more = true; more;) {
    const auto reply = TRY(state_->send(&Client::ListObjectVersions, request, "list", prefix));
    const auto plain = [&](const std::string& key) {
      return listed_key(key, reply.GetEncodingType());
    };
    for (const model::ObjectVersion& version : reply.GetVersions()) {
      if (version.GetIsLatest()) continue;
      old.push_back({plain(version.GetKey()), version.GetVersionId(),
                     static_cast<uint64_t>(version.GetSize()), stamp_of(version.GetETag())});
    }
    for (const model::DeleteMarkerEntry& marker : reply.GetDeleteMarkers())
      markers.push_back({plain(marker.GetKey()), marker.GetVersionId()});
    request.WithKeyMarker(plain(reply.GetNextKeyMarker()));
    request.WithVersionIdMarker(reply.GetNextVersionIdMarker());
    more = reply.GetIsTruncated();
  }
  old.append_range(markers);
  return old;
}

Status Bucket::abandon_uploads(const std::string& prefix) {
  start_aws();
  auto request = model::ListMultipartUploadsRequest().WithPrefix(prefix);
  for (bool more = true; more;) {
    const auto reply = TRY(state_->send(&Client::ListMultipartUploads, request, "list", prefix));
    for (const model::MultipartUpload& upload : reply.GetUploads()) {
      TRY(abandon({.key = upload.GetKey(), .id = upload.GetUploadId()}));
    }
    request.WithKeyMarker(reply.GetNextKeyMarker());
    request.WithUploadIdMarker(reply.GetNextUploadIdMarker());
    more = reply.GetIsTruncated();
  }
  return {};
}

}  // namespace varve::store::s3
