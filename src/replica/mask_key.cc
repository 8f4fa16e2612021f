#include "replica/mask_key.h"

#include <openssl/rand.h>

#include "base/hash.h"
#include "base/text.h"
#include "replica/failover.h"

namespace varve::replica {
namespace {

constexpr std::string_view kFile = "_policy/mask.key";
constexpr size_t kDigits = 64;

Result<std::optional<std::string>> read_key(store::ObjectStore& history) {
  const auto text = TRY(history.get_if_present(kFile));
  if (!text) return std::nullopt;
  if (trim(*text).size() >= kDigits) return std::string(trim(*text));
  return fail(storage_error("bad-mask-key", "the key of the hash mask is too short",
                            "restore the file; or remove it, and every hash may change")
                  .at(history.url(kFile)));
}

// Stores `key`, and returns the key that is there afterwards, which is another if someone else came
// first.
Result<std::string> offer_key(store::ObjectStore& history, const std::string& key) {
  const Status made = history.put(kFile, key, store::WriteMode::Create);
  if (made) return key;
  if (made.error().kind == ErrorKind::Conflict) {
    if (auto first = TRY(read_key(history))) return *std::move(first);
  }
  return fail(made.error());
}

Result<std::string> random_key() {
  Hash128 random[2];
  if (RAND_bytes(reinterpret_cast<unsigned char*>(random), sizeof random) == 1) {
    return random[0].hex() + random[1].hex();
  }
  return fail(storage_error("no-randomness", "cannot make a key for the hash mask",
                            "check the system's source of random numbers"));
}

}  // namespace

Result<std::string> mask_key(const table::Workspace& workspace) {
  const CallScope impatient(with_failover(workspace));
  const std::optional<std::string> key =
      TRY(from_any_copy(workspace, read_key, [](const auto& found) { return found.has_value(); }));
  if (key) return *key;
  return offer_key(*workspace.history, TRY(random_key()));
}

Status copy_mask_key(store::ObjectStore& from, store::ObjectStore& to, Copied& copied) {
  const auto key = TRY(read_key(from));
  if (!key) return {};
  auto held = TRY(read_key(to));
  if (!held) {
    held = TRY(offer_key(to, *key));
    ++copied.files;
    copied.bytes += key->size();
  }
  if (held == key) return {};
  return fail(data_error("bad-mask-key", "the key of the hash mask differs from " + from.url(kFile),
                         "keep the one whose hashes are in use, and put it in both places")
                  .at(to.url(kFile)));
}

}  // namespace varve::replica
