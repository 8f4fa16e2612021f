// A name is refused with a hint, or is read as parts that give a name with the same parts.
//
// fuzz-sources: base/error.cc base/text.cc base/time.cc lake/name.cc
#include "fuzz.h"
#include "lake/name.h"

void varve::fuzz(std::string_view input) {
  const auto name = lake::FileName::parse(input);
  if (!name) return require(!name.error().code.empty() && !name.error().hint.empty());
  const auto again = lake::FileName::parse(name->key());
  require(again && again->same_part(*name) && again->version == name->version &&
          again->suffix == name->suffix);
  require(name->key().starts_with(lake::day_folder(name->source, name->day)));
}
