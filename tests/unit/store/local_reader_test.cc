#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "base/hash.h"
#include "store/local_store.h"

namespace varve::store {
namespace {

namespace fs = std::filesystem;

class OpenLocalFile : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(store->put("a", std::string(kSize, 'a'), WriteMode::Cache));
    file = store->open("a").value();
  }
  void TearDown() override { fs::remove_all(root); }

  void write_in_place() { std::fstream(root / "a", std::ios::in | std::ios::out) << "b"; }

  // The first byte, or the error's code.
  std::string read() {
    std::string byte(1, '\0');
    const Status status = file->read(0, byte);
    return status ? byte : status.error().code;
  }

  static constexpr size_t kSize = 100'000;
  fs::path root = fs::temp_directory_path() / random_uuid();
  std::shared_ptr<ObjectStore> store = open_local_store(root);
  std::unique_ptr<ObjectReader> file;
};

TEST_F(OpenLocalFile, HasChangedAfterAWriteThatKeepsItsSize) {
  EXPECT_EQ(read(), "a");
  write_in_place();
  EXPECT_EQ(read(), "file-changed");
}

TEST_F(OpenLocalFile, HasChangedEvenIfItsTimeIsPutBack) {
  const auto time = fs::last_write_time(root / "a");
  write_in_place();
  fs::last_write_time(root / "a", time);
  EXPECT_EQ(read(), "file-changed");
}

TEST_F(OpenLocalFile, HasChangedIfItGrows) {
  fs::resize_file(root / "a", kSize + 1);
  EXPECT_EQ(read(), "file-changed");
}

TEST_F(OpenLocalFile, IsStillReadWholeAfterAnotherTakesItsName) {
  ASSERT_TRUE(store->put("a", std::string(kSize, 'b'), WriteMode::Replace));
  EXPECT_EQ(read(), "a");
}

TEST_F(OpenLocalFile, IsUnchangedByANewLinkOrNewPermissions) {
  fs::permissions(root / "a", fs::perms::owner_read);
  EXPECT_EQ(read(), "a");
  fs::create_hard_link(root / "a", root / "b");
  EXPECT_EQ(read(), "a");
}

}  // namespace
}  // namespace varve::store
