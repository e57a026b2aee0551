#include "store/private_file.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "model/error.hpp"

namespace earmark::store {

Descriptor open_private_file(const std::filesystem::path& path, int flags, const std::string& doing) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) fail_on_file(doing, path);
  return file;
}

void fail_on_file(const std::string& doing, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorKind::invalid, "Cannot {} {}: {}.", doing, path.string(), cause);
}

void publish_file(const std::filesystem::path& finished, const std::filesystem::path& path) {
  const Descriptor file = open_private_file(finished, O_RDONLY, "read");
  if (::fsync(file.get()) != 0 || std::rename(finished.c_str(), path.c_str()) != 0) fail_on_file("write", path);
  const Descriptor folder = open_private_file(std::filesystem::absolute(path).parent_path(), O_RDONLY, "read");
  if (::fsync(folder.get()) != 0) fail_on_file("write", path);
}

}  // namespace earmark::store
