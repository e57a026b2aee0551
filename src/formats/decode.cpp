#include "formats/decode.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include "model/error.hpp"
#include "model/text.hpp"

namespace earmark::formats {
namespace {

std::size_t line_at_end(std::string_view text) {
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), line_end)) + 1;
}

std::string convert_to_utf8(std::string_view bytes, const char* encoding) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(encoding, &status));
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &status));
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status)) {
    fail(ErrorKind::invalid, "The file is in {}, which cannot be read. Save it as UTF-8.", encoding);
  }

  std::string text;
  std::array<char, 16 * kKiB> chunk{};
  std::array<UChar, kKiB> pivot{};
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  const char* source = bytes.data();
  do {
    status = U_ZERO_ERROR;
    char* target = chunk.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &target, chunk.data() + chunk.size(), &source,
                   bytes.data() + bytes.size(), pivot.data(), &pivot_source, &pivot_target, pivot.data() + pivot.size(),
                   /*reset=*/0, /*flush=*/1, &status);
    text.append(chunk.data(), target);
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  if (U_FAILURE(status)) {
    fail(ErrorKind::invalid, "Line {}: the text is not valid {}. Save the file again as UTF-8.", line_at_end(text),
         encoding);
  }
  return text;
}

/// True if some character is a well-formed UTF-8 sequence of several bytes, which Windows-1252 text hardly ever holds.
bool has_utf8_sequence(std::string_view bytes) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  for (std::size_t at = 0; at < bytes.size();) {
    UChar32 character = 0;
    U8_NEXT(data, at, bytes.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro
    if (character > 0x7f) return true;
  }
  return false;
}

void unify_line_ends(std::string& text) {
  const std::size_t first = text.find_first_of("\r\n");
  if (first == std::string::npos || text[first] == '\n') return;
  const bool lone_cr = text.compare(first, 2, "\r\n") != 0;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' && lone_cr ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    fail(ErrorKind::invalid, "The file is a workbook or an archive, not text. Save it as CSV (UTF-8).");
  }
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark_bytes = 0;
  const char* marked = ucnv_detectUnicodeSignature(
      bytes.data(), static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), 8)), &mark_bytes, &status);
  if (marked != nullptr && std::string_view(marked).starts_with("UTF-") && std::string_view(marked) != "UTF-7") {
    bytes = convert_to_utf8(std::string_view(bytes).substr(static_cast<std::size_t>(mark_bytes)), marked);
  } else if (!is_text(bytes)) {
    // Reading damaged UTF-8 as Windows-1252 would silently garble its good characters.
    bytes = convert_to_utf8(bytes, has_utf8_sequence(bytes) ? "UTF-8" : "windows-1252");
  }
  if (const std::size_t nul = bytes.find('\0'); nul != std::string::npos) {
    fail(ErrorKind::invalid,
         "Line {}: the file holds a NUL byte, so it is not text, or is UTF-16 without a byte order mark. Save it as "
         "UTF-8.",
         line_at_end(std::string_view(bytes).substr(0, nul)));
  }
  unify_line_ends(bytes);
  return bytes;
}

}  // namespace earmark::formats
