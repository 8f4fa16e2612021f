#include "history/upkeep/ingest_errors.h"

#include <openssl/evp.h>

#include "base/json.h"
#include "base/text.h"
#include "tasks/ledger.h"

namespace varve::history {
namespace {

std::string from_base64(std::string_view coded) {
  std::string bytes(coded.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                  reinterpret_cast<const unsigned char*>(coded.data()),
                  static_cast<int>(coded.size()));
  return bytes;
}

// The other members, such as offsets, hold numbers that are no one's key.
bool is_about(const Entity& entity, std::string_view line) {
  const auto quoted = [](const Json& json) {
    return json.value("record", "") + from_base64(json.value("record_base64", "")) + '\n' +
           json.value("message", "");
  };
  return entity.is_mentioned_in(read_json(line, quoted).value_or(std::string(line)));
}

}  // namespace

Result<uint64_t> erase_ingest_errors(const Table& table, const Entity& entity, bool plan) {
  store::ObjectStore& store = table.store();
  const std::string folder = std::string(tasks::kErrorsFolder) + table.key("");
  uint64_t count = 0;
  const std::vector<store::ObjectInfo> files = TRY(store.list(folder, ""));
  for (const store::ObjectInfo& file : files) {
    const uint64_t before = count;
    const std::string text = TRY(store.get(file.key));
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
      if (is_about(entity, line)) {
        ++count;
      } else if (!line.empty()) {
        kept.append(line).push_back('\n');
      }
    }
    if (count > before && !plan) TRY(store.put(file.key, kept, store::WriteMode::Replace));
  }
  if (!files.empty() && !plan) TRY(store.purge(folder));
  return count;
}

}  // namespace varve::history
