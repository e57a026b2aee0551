#include "store/descriptor.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "model/error.hpp"

namespace earmark::store {

Descriptor::Descriptor(const std::filesystem::path& path, int flags, const std::string& doing)
    : number_(::open(path.c_str(), flags | O_CLOEXEC, 0600)) {
  if (number_ < 0) fail_on_file(doing, path);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void fail_on_file(const std::string& doing, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorKind::invalid, "Cannot {} {}: {}.", doing, path.string(), cause);
}

void publish_file(const std::filesystem::path& finished, const std::filesystem::path& path) {
  const Descriptor file(finished, O_RDONLY, "read");
  if (::fsync(file.number()) != 0 || std::rename(finished.c_str(), path.c_str()) != 0) fail_on_file("write", path);
  const Descriptor folder(std::filesystem::absolute(path).parent_path(), O_RDONLY, "read");
  if (::fsync(folder.number()) != 0) fail_on_file("write", path);
}

}  // namespace earmark::store
