#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>

#include "formats/bytes/codec.h"
#include "formats/limits.h"

namespace varve::formats {
namespace {

// The libraries count in 32 bits.
uint32_t capped(size_t size) { return static_cast<uint32_t>(std::min(size, size_t{1} << 30)); }

// Decompresses a file of consecutive members, which may be padded with zeros, as tapes and block
// devices leave them.
class Decompressor : public Codec {
 public:
  explicit Decompressor(std::string name) : name_(std::move(name)) {}

  Status step(std::string_view& in, std::span<char>& out) final {
    if (between_members_) {
      in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
      if (in.empty()) return {};
      start_member();
      started_ = true;
    }
    const Step step = inflate(in, out);
    if (step.damaged) return fail(damage());
    in.remove_prefix(step.taken);
    out = out.subspan(step.given);
    between_members_ = step.member_ended;
    return {};
  }

  [[nodiscard]] Status finish(std::string_view /*rest*/) const final {
    if (!between_members_) return fail(cut_off("in the middle of its " + name_ + " data"));
    return started_ ? Status() : fail(empty_file());
  }

 protected:
  struct Step {
    size_t taken;
    size_t given;
    bool member_ended;
    bool damaged;
  };

  virtual void start_member() = 0;
  virtual Step inflate(std::string_view in, std::span<char> out) = 0;

 private:
  [[nodiscard]] Error damage() const {
    return data_error("bad-compression", "the file is not " + name_ + " data, or is damaged",
                      "deliver it again as the next version, with the suffix that fits it");
  }

  std::string name_;
  bool between_members_ = true;
  bool started_ = false;
};

class Gzip final : public Decompressor {
 public:
  Gzip() : Decompressor("gzip") { isal_inflate_init(&state_); }

 private:
  void start_member() override {
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    in_header_ = true;
  }

  Step inflate(std::string_view in, std::span<char> out) override {
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = capped(in.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = capped(out.size());
    // isal_inflate can read the header too, but forgets its flags if it comes in two pieces.
    const int status =
        in_header_ ? isal_read_gzip_header(&state_, &header_) : isal_inflate(&state_);
    if (status == ISAL_DECOMP_OK) in_header_ = false;
    return {capped(in.size()) - state_.avail_in, capped(out.size()) - state_.avail_out,
            state_.block_state == ISAL_BLOCK_FINISH, status < 0};
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool in_header_ = true;
};

class Zstd final : public Decompressor {
 public:
  Zstd() : Decompressor("zstd") {
    constexpr int kLongestWindowLog = 31;  // This is what `zstd --long=31` writes.
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, kLongestWindowLog);
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

 private:
  void start_member() override { ZSTD_DCtx_reset(context_, ZSTD_reset_session_only); }

  Step inflate(std::string_view in, std::span<char> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &to, &from);
    return {from.pos, to.pos, status == 0, ZSTD_isError(status) != 0};
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Bzip2 final : public Decompressor {
 public:
  Bzip2() : Decompressor("bzip2") {}
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  void start_member() override {
    BZ2_bzDecompressEnd(&stream_);
    BZ2_bzDecompressInit(&stream_, 0, 0);
  }

  Step inflate(std::string_view in, std::span<char> out) override {
    stream_.next_in = const_cast<char*>(in.data());
    stream_.avail_in = capped(in.size());
    stream_.next_out = out.data();
    stream_.avail_out = capped(out.size());
    const int status = BZ2_bzDecompress(&stream_);
    return {capped(in.size()) - stream_.avail_in, capped(out.size()) - stream_.avail_out,
            status == BZ_STREAM_END, status < 0};
  }

  bz_stream stream_{};
};

class Xz final : public Decompressor {
 public:
  Xz() : Decompressor("xz") {}
  ~Xz() override { lzma_end(&stream_); }

 private:
  void start_member() override {
    constexpr uint64_t kMostMemory = uint64_t{256} << 20;  // `xz -9` needs a quarter of this.
    is_ready_ = lzma_stream_decoder(&stream_, kMostMemory, 0) == LZMA_OK;
  }

  Step inflate(std::string_view in, std::span<char> out) override {
    stream_.next_in = reinterpret_cast<const uint8_t*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const lzma_ret status = is_ready_ ? lzma_code(&stream_, LZMA_RUN) : LZMA_MEM_ERROR;
    return {in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == LZMA_STREAM_END,
            status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR};
  }

  lzma_stream stream_{};
  bool is_ready_ = false;
};

}  // namespace

std::unique_ptr<Codec> make_decompressor(Compression compression) {
  if (compression == Compression::Gzip) return std::make_unique<Gzip>();
  if (compression == Compression::Zstd) return std::make_unique<Zstd>();
  if (compression == Compression::Xz) return std::make_unique<Xz>();
  return std::make_unique<Bzip2>();
}

}  // namespace varve::formats
