// Library headers that nearly every file needs, compiled once. Files still include what they use.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <expected>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

// Never called: it has the templates that cost the most instantiated here, and not in each file.
inline void precompile_templates(const std::string& text, std::vector<std::string>& texts) {
  using Json = nlohmann::ordered_json;
  Json json = {{"a", text}, {"b", texts}, {"c", 1}, {"d", 1UL}, {"e", 1L}, {"f", 1.0}, {"g", true}};
  json["a"] = std::string_view(text);
  json.push_back(Json::array());
  json[text] = Json::object();
  texts = json.at("b").get<std::vector<std::string>>();
  texts.push_back(json.at("a").get<std::string>() + json.value("a", ""));
  texts.emplace_back(fmt::format("{} {} {} {}", text, json.at("c").get<int64_t>(),
                                 json.at("d").get<uint64_t>(), json.at("g").get<bool>()));
  std::ranges::sort(texts);
  std::map<std::string, std::string> map;
  map[text] = text;
  const std::set<std::string> set(texts.begin(), texts.end());
}
