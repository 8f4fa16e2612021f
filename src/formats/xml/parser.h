// XML as a stream of events, by expat. No DTD or entity is ever fetched.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/bytes/stream.h"

struct XML_ParserStruct;

namespace varve::formats {

struct XmlAttribute {
  std::string_view prefix;
  std::string_view name;
  std::string_view value;
};

struct XmlTag {
  std::string_view name;  // It has no prefix.
  std::span<const XmlAttribute> attributes;
  uint64_t line;

  // Returns an empty text if there is no such attribute.
  [[nodiscard]] std::string_view attribute(std::string_view wanted) const;
};

// All text is UTF-8, and is valid only during the call. A failure ends the reading.
class XmlHandler {
 public:
  virtual ~XmlHandler() = default;
  virtual Status open(const XmlTag& tag) = 0;
  virtual Status close(std::string_view /*name*/) { return {}; }
  virtual Status text(std::string_view /*piece*/) { return {}; }
};

class XmlParser {
 public:
  // `encoding` is for a document that does not state its own. It is UTF-8 if that is empty.
  XmlParser(std::unique_ptr<ByteStream> stream, XmlHandler& handler, std::string encoding = {});
  XmlParser(const XmlParser&) = delete;
  ~XmlParser();

  // Hands the events of the next few kilobytes to the handler.
  Result<Next> feed();
  Status feed_all();

  [[nodiscard]] const ByteStream& stream() const { return *stream_; }

 private:
  Status start();
  void open(const char* name, const char** attributes);
  template <class Event>
  void handle(const Event& event);
  [[nodiscard]] Error failure() const;

  std::unique_ptr<ByteStream> stream_;
  XmlHandler& handler_;
  std::string encoding_;
  XML_ParserStruct* parser_ = nullptr;
  std::vector<XmlAttribute> attributes_;
  size_t depth_ = 0;
  size_t since_event_ = 0;  // expat holds these bytes, as one token.
  bool has_text_ = false;
  Status status_;
};

}  // namespace varve::formats
