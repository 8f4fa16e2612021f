#include "formats/xml/parser.h"

#include <expat.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/bytes/made_stream.h"
#include "formats/limits.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

std::string_view without_prefix(std::string_view name) { return name.substr(name.rfind(':') + 1); }

// Returns the encoding that `<?xml … ?>` names, or an empty text.
std::string_view declared_encoding(std::string_view head) {
  if (!head.starts_with("<?xml")) return {};
  head = head.substr(0, head.find('>'));
  const size_t quote = head.find_first_of("\"'", head.find("encoding"));
  if (quote == head.npos) return {};
  return head.substr(quote + 1, head.find(head[quote], quote + 1) - quote - 1);
}

Error outside_entity() {
  return data_error("bad-xml", "the XML uses an entity that it does not itself define",
                    "write the entity's text in its place; Varve fetches no DTD or entity");
}

}  // namespace

std::string_view XmlTag::attribute(std::string_view wanted) const {
  const auto found = std::ranges::find(attributes, wanted, &XmlAttribute::name);
  return found != attributes.end() ? found->value : "";
}

XmlParser::XmlParser(std::unique_ptr<ByteStream> stream, XmlHandler& handler, std::string encoding)
    : stream_(std::move(stream)), handler_(handler), encoding_(std::move(encoding)) {}

XmlParser::~XmlParser() { XML_ParserFree(parser_); }

template <class Event>
void XmlParser::handle(const Event& event) {
  since_event_ = 0;
  if (!status_) return;
  status_ = without_exceptions(event);
  if (!status_) XML_StopParser(parser_, XML_FALSE);
}

// expat knows few encodings, so it is given UTF-8.
Status XmlParser::start() {
  std::string head(256, '\0');
  head.resize(TRY(stream_->read(head)));
  stream_ = resume(head, std::move(stream_));
  // A declaration that can be read as ASCII is not in UTF-16, whatever .NET has made it say.
  const std::string declared = ascii_lower(declared_encoding(head));
  const std::string encoding = choose_encoding(
      head, declared.empty() || declared.starts_with("utf-16") ? encoding_ : declared);
  if (!encoding.empty() && encoding != kUtf8Name) {
    auto decoder = make_decoder(encoding);
    if (!decoder) {
      return fail(data_error("bad-encoding",
                             "the encoding " + in_quotes(encoding) + " is not known",
                             "mend the file's first line"));
    }
    stream_ = decode_stream(std::move(stream_), std::move(decoder));
  }

  parser_ = XML_ParserCreate("UTF-8");
  if (parser_ == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser_, this);
  static constexpr auto kSelf = [](void* self) { return static_cast<XmlParser*>(self); };
  XML_SetStartElementHandler(parser_, [](void* self, const char* name, const char** attributes) {
    kSelf(self)->open(name, attributes);
  });
  XML_SetEndElementHandler(parser_, [](void* self, const char* name) {
    --kSelf(self)->depth_;
    kSelf(self)->handle([&] { return kSelf(self)->handler_.close(without_prefix(name)); });
  });
  XML_SetCharacterDataHandler(parser_, [](void* self, const char* text, int size) {
    kSelf(self)->handle([&] { return kSelf(self)->handler_.text(std::string_view(text, size)); });
  });
  // Without these two, expat would leave the entity's text out unseen.
  XML_SetSkippedEntityHandler(parser_, [](void* self, const char*, int) {
    kSelf(self)->handle([] { return Status(fail(outside_entity())); });
  });
  XML_SetExternalEntityRefHandler(
      parser_, [](XML_Parser, const char*, const char*, const char*, const char*) -> int {
        return XML_STATUS_ERROR;
      });
  return {};
}

void XmlParser::open(const char* name, const char** attributes) {
  ++depth_;
  handle([&]() -> Status {
    if (depth_ > kMaxJsonDepth) return fail(xml_too_deep());
    attributes_.clear();
    for (; *attributes != nullptr; attributes += 2) {
      const std::string_view whole = attributes[0], local = without_prefix(whole);
      attributes_.push_back({whole.substr(0, whole.size() - local.size()), local, attributes[1]});
    }
    return handler_.open({without_prefix(name), attributes_, XML_GetCurrentLineNumber(parser_)});
  });
}

Result<Next> XmlParser::feed() {
  if (parser_ == nullptr) TRY(start());
  // A few bytes can stand for many, so little is taken at a time.
  std::array<char, 4096> piece;
  const size_t size = TRY(stream_->read(piece));
  const bool is_last = size < piece.size();
  has_text_ |= !trim({piece.data(), size}).empty();
  if (is_last && !has_text_) return fail(empty_file());
  since_event_ += size;
  if (since_event_ > kMaxRecordBytes) status_ = fail(record_too_large());
  if (!status_ ||
      XML_Parse(parser_, piece.data(), static_cast<int>(size), is_last ? 1 : 0) != XML_STATUS_OK)
    return fail(failure().at({}, XML_GetCurrentLineNumber(parser_)));
  return is_last ? Next::End : Next::Ready;
}

Status XmlParser::feed_all() {
  while (TRY(feed()) == Next::Ready) {
  }
  return {};
}

Error XmlParser::failure() const {
  if (!status_) return status_.error();
  const XML_Error code = XML_GetErrorCode(parser_);
  if (code == XML_ERROR_EXTERNAL_ENTITY_HANDLING || code == XML_ERROR_UNDEFINED_ENTITY)
    return outside_entity();
  if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH || code == XML_ERROR_NO_MEMORY) {
    return data_error("expands-too-far", "the XML takes over 100 times its size to read",
                      "write the text of its entities in their places");
  }
  if (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
      code == XML_ERROR_UNCLOSED_CDATA_SECTION || code == XML_ERROR_PARTIAL_CHAR)
    return cut_off("before its elements are closed");
  return data_error("bad-xml", std::string("the XML is not valid: ") + XML_ErrorString(code),
                    "mend it and deliver the next version; if it is not UTF-8, set `encoding`");
}

}  // namespace varve::formats
