// Pulling from an SFTP server.
#include <unistd.h>

#include "base/text.h"
#include "base/uri.h"
#include "formats/bytes/made_stream.h"
#include "pull/transfer.h"
#include "table/ledger.h"

namespace varve::pull {
namespace {

// Returns the first of OpenSSH's usual keys that is there, or an empty string.
std::string usual_key(const config::Config& config) {
  for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"}) {
    std::string path = settings_path(std::string("~/.ssh/") + name, config);
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return "";
}

class Sftp final : public Source {
 public:
  Sftp(const config::Pull& pull, const config::Config& config)
      : pull_(pull), root_(Root::of(pull, uri_decode(pull.url))), connection_(pull.timeout) {
    const auto path = [&](const std::string& text) { return settings_path(text, config); };
    const std::string key = pull.key_file.empty() ? usual_key(config) : path(pull.key_file);
    connection_.set(CURLOPT_PROTOCOLS_STR, "sftp");
    // Without this option libcurl would take any host key.
    connection_.set(
        CURLOPT_SSH_KNOWNHOSTS,
        path(pull.known_hosts.empty() ? "~/.ssh/known_hosts" : pull.known_hosts).c_str());
    connection_.set(CURLOPT_USERNAME,
                    (pull.user.empty() ? table::current_user() : pull.user).c_str());
    connection_.set(CURLOPT_PASSWORD, pull.password.c_str());
    connection_.set(CURLOPT_KEYPASSWD, pull.password.c_str());
    if (!key.empty()) connection_.set(CURLOPT_SSH_PRIVATE_KEYFILE, key.c_str());
    connection_.set(CURLOPT_DIRLISTONLY, 1L);
  }

  Result<std::vector<store::ObjectInfo>> list() override {
    std::vector<store::ObjectInfo> files;
    if (pull_.names.empty()) return std::vector<store::ObjectInfo>{{.key = root_.file}};
    TRY(add_folder("", files));
    return files;
  }

  Status look(store::ObjectInfo& file) override {
    TRY(request(file.key, {}));
    const std::string key = file.key;
    file = connection_.stated();
    file.key = key;
    looked_at_ = system_now();
    return {};
  }

  Result<Fetched> fetch(const store::ObjectInfo& file, const std::string& /*known*/) override {
    TRY(let_settle(file, looked_at_));
    auto copy = TRY(formats::TemporaryObject::create());
    TRY(request(file.key, [&](std::string_view bytes) { return copy->append(bytes); }));
    TRY(request(file.key, {}));
    if (connection_.stated().stamp != file.stamp || copy->info().size != file.size)
      return fail(store::file_changed(url(file.key)));
    return Fetched{std::move(copy), file.stamp};
  }

  [[nodiscard]] std::string url(const std::string& key) const override {
    return root_.folder + "/" + key;
  }

 private:
  Status request(const std::string& key, const Connection::Sink& sink) {
    const std::string plain = url(key);
    const size_t path = plain.find('/', std::string_view("sftp://").size());
    Status done =
        connection_.request(plain.substr(0, path) + uri_encode(plain.substr(path), "/"), sink);
    return done ? done : fail(std::move(done).error().at(plain));
  }

  // A listing of names does not say which are folders, and the long one differs among servers. So
  // a name that a pattern leads into is tried as a folder.
  Status add_folder(const std::string& folder, std::vector<store::ObjectInfo>& files) {
    std::string names;
    TRY(request(folder, listing_into(names)));
    for (const std::string_view name : split(names, '\n')) {
      if (name.empty() || name.starts_with('.') || name.contains('/')) continue;
      const std::string key = folder + std::string(name);
      if (pull_.leads_into(key + "/")) {
        Status listed = add_folder(key + "/", files);
        if (listed) continue;
        if (connection_.outcome() != CURLE_REMOTE_FILE_NOT_FOUND) return listed;
      }
      files.push_back({.key = key});
    }
    return {};
  }

  const config::Pull& pull_;
  Root root_;
  Connection connection_;
  Instant looked_at_ = 0;
};

}  // namespace

OpenedSource open_sftp(const config::Pull& pull, const config::Config& config) {
  if (pull.names.empty() && Root::of(pull, pull.url).file.empty())
    return fail(needs_name(pull.url));
  return std::make_unique<Sftp>(pull, config);
}

}  // namespace varve::pull
