// What earlier pulls of a table took, so that a file is neither downloaded nor landed twice, even
// after it has left the lake. It holds hashes, sizes and times, and no name or value.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "lake/name.h"
#include "table/workspace.h"

namespace varve::pull {

// Returns what tells a part from the table's others, such as "2024-03-04" or "20240304093000".
std::string part_of(const lake::FileName& name);

class Memory {
 public:
  struct Entry {
    std::string stamp;  // It is the source's, from when the file was fetched.
    std::string checksum;
    std::string part;  // The file's bytes are this version of this part.
    uint64_t version = 0;
  };

  // Reads the memory under the table's name, or else under one that it continues. One that is lost
  // or damaged reads as empty: the lake and the ledger then tell what was pulled.
  static Result<Memory> read(const table::Workspace& workspace, const config::Table& table);

  // A file is known by its path in the source, and by its part unless that only means today.
  static std::string id_of(std::string_view path, std::string_view part);

  // Returns an empty entry for a file that was never pulled.
  [[nodiscard]] Entry find(const std::string& id) const;

  // Returns the highest version of this part that came from the source.
  [[nodiscard]] std::optional<uint64_t> last_version(const std::string& part) const;

  [[nodiscard]] size_t file_count() const { return entries_.size(); }

  // Returns when a pull last found a file that was new or had changed, or nothing if none has.
  static Result<std::optional<Instant>> last_news(const table::Workspace& workspace,
                                                  const config::Table& table);

  void remember(const std::string& id, Entry entry);

  // Writes it, if anything was remembered. Call this only once the files are durable in the lake.
  Status save(store::ObjectStore& history) const;

 private:
  std::string key_;
  std::string source_;  // It is a hash of the settings that say where the files are.
  std::map<std::string, Entry> entries_;
  std::map<std::string, uint64_t> last_versions_;
  bool has_changed_ = false;
};

}  // namespace varve::pull
