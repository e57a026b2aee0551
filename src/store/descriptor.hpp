#pragma once

#include <filesystem>
#include <string>
#include <utility>

namespace earmark::store {

/// An open file, closed with the object.
class Descriptor {
 public:
  Descriptor() = default;
  /// As open(2), with mode 0600. Throws `invalid`, starting with "Cannot `doing` PATH".
  Descriptor(const std::filesystem::path& path, int flags, const std::string& doing);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_ = -1;
};

/// Throws `invalid` with errno's text.
[[noreturn]] void fail_on_file(const std::string& doing, const std::filesystem::path& path);

/// Makes a finished file durable and gives it its final name.
void publish_file(const std::filesystem::path& finished, const std::filesystem::path& path);

}  // namespace earmark::store
