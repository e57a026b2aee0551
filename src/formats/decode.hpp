#pragma once

#include <string>

namespace earmark::formats {

/// A file's bytes as UTF-8. A byte order mark names the encoding; without one it is UTF-8 if it is well formed, and
/// otherwise Windows-1252. The line end of the first line becomes LF throughout, so a CR inside a quoted value of an
/// LF file is kept. Throws `invalid`, naming the line, for damaged text and for a file that is not text.
std::string decode_text(std::string bytes);

}  // namespace earmark::formats
