#include <gtest/gtest.h>

#include <filesystem>

#include "base/hash.h"
#include "store/local_store.h"

namespace varve::store {
namespace {

using Keys = std::vector<std::string>;

class LocalListing : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  Keys keys(std::string_view folder, std::string_view after) {
    Keys found;
    for (const ObjectInfo& object : store->list(folder, after).value()) found.push_back(object.key);
    return found;
  }

  std::filesystem::path root = std::filesystem::temp_directory_path() / random_uuid();
  std::shared_ptr<ObjectStore> store = open_local_store(root);
};

TEST_F(LocalListing, IsInOrderOfKeyAtEveryDepth) {
  const Keys all = {"a-b", "a/b/c", "a/c", "a/d/e", "a0", "b/a"};
  for (const std::string& key : all) ASSERT_TRUE(store->put(key, "", WriteMode::Cache));
  EXPECT_EQ(keys("", ""), all);
  EXPECT_EQ(keys("a/", "a/b/c"), Keys({"a/c", "a/d/e"}));
  EXPECT_EQ(keys("missing/", ""), Keys());
}

TEST_F(LocalListing, FollowsLinksButNotInCircles) {
  ASSERT_TRUE(store->put("a/file", "", WriteMode::Cache));
  std::filesystem::create_directory_symlink("..", root / "a/up");
  std::filesystem::create_directory_symlink("a", root / "b");
  std::filesystem::create_symlink("nowhere", root / "broken");
  EXPECT_EQ(keys("", ""), Keys({"a/file", "b/file"}));
}

}  // namespace
}  // namespace varve::store
