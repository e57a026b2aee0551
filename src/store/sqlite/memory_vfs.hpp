#pragma once

#include <memory>
#include <string>

namespace earmark::store {

/// A file system in memory for SQLite, registered while this lives. Unlike SQLite's own `:memory:` it supports
/// write-ahead logging, which is what gives readers a snapshot beside a writer.
class MemoryVfs {
 public:
  MemoryVfs();
  ~MemoryVfs();
  MemoryVfs(const MemoryVfs&) = delete;
  MemoryVfs& operator=(const MemoryVfs&) = delete;

  const char* name() const;

  struct Volume;

 private:
  std::unique_ptr<Volume> volume_;
};

}  // namespace earmark::store
