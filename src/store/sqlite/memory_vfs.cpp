#include "store/sqlite/memory_vfs.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include <sqlite3.h>

#include "runtime/environment.hpp"

namespace earmark::store {

constexpr std::size_t kMemoryBlockBytes = 65'536;

struct MemoryFile {
  std::mutex mutex;
  std::deque<std::array<char, kMemoryBlockBytes>> blocks;
  std::size_t size = 0;
  /// The log's index, and for each of its locks how many share it, or -1 while one holds it alone.
  std::vector<std::vector<char>> regions;
  std::array<int, SQLITE_SHM_NLOCK> holders{};
  /// How many connections hold SQLite's shared lock. The last to close removes the log.
  int sharers = 0;

  /// Calls `copy(bytes, done, count)` for each piece of a range that lies in one block.
  template <typename Copy>
  void each_piece(std::size_t offset, std::size_t length, const Copy& copy) {
    for (std::size_t done = 0; done < length;) {
      const std::size_t within = (offset + done) % kMemoryBlockBytes;
      const std::size_t count = std::min(length - done, kMemoryBlockBytes - within);
      copy(blocks[(offset + done) / kMemoryBlockBytes].data() + within, done, count);
      done += count;
    }
  }

  void resize(std::size_t bytes) {
    blocks.resize((bytes + kMemoryBlockBytes - 1) / kMemoryBlockBytes);
    size = bytes;
  }
};

namespace {

struct MemoryHandle : sqlite3_file {
  std::shared_ptr<MemoryFile> file;
  bool sharing = false;
  std::array<bool, SQLITE_SHM_NLOCK> holds{};
};

/// Runs `step(handle, file)` under the file's mutex.
template <typename Step>
int on_memory_file(sqlite3_file* base, const Step& step) {
  auto& handle = *static_cast<MemoryHandle*>(base);
  const std::lock_guard lock(handle.file->mutex);
  try {
    return step(handle, *handle.file);
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  }
}

int read_memory(sqlite3_file* base, void* out, int amount, sqlite3_int64 offset) {
  return on_memory_file(base, [&](MemoryHandle&, MemoryFile& file) {
    const auto start = static_cast<std::size_t>(offset);
    const auto wanted = static_cast<std::size_t>(amount);
    const std::size_t length = start < file.size ? std::min(wanted, file.size - start) : 0;
    char* const to = static_cast<char*>(out);
    file.each_piece(start, length, [&](const char* bytes, std::size_t done, std::size_t count) {
      std::memcpy(to + done, bytes, count);
    });
    std::memset(to + length, 0, wanted - length);
    return length == wanted ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
  });
}

int write_memory(sqlite3_file* base, const void* in, int amount, sqlite3_int64 offset) {
  return on_memory_file(base, [&](MemoryHandle&, MemoryFile& file) {
    const auto start = static_cast<std::size_t>(offset);
    const auto length = static_cast<std::size_t>(amount);
    if (start + length > file.size) file.resize(start + length);
    file.each_piece(start, length, [&](char* bytes, std::size_t done, std::size_t count) {
      std::memcpy(bytes, static_cast<const char*>(in) + done, count);
    });
    return SQLITE_OK;
  });
}

int truncate_memory(sqlite3_file* base, sqlite3_int64 size) {
  return on_memory_file(base, [&](MemoryHandle&, MemoryFile& file) {
    file.resize(static_cast<std::size_t>(size));
    return SQLITE_OK;
  });
}

int measure_memory(sqlite3_file* base, sqlite3_int64* size) {
  return on_memory_file(base, [&](MemoryHandle&, MemoryFile& file) {
    *size = static_cast<sqlite3_int64>(file.size);
    return SQLITE_OK;
  });
}

/// With a write-ahead log, writers exclude each other by the index's locks; this only tells who is alone.
int lock_memory(sqlite3_file* base, int level) {
  return on_memory_file(base, [&](MemoryHandle& handle, MemoryFile& file) {
    const bool sharing = level != SQLITE_LOCK_NONE;
    file.sharers += static_cast<int>(sharing) - static_cast<int>(handle.sharing);
    handle.sharing = sharing;
    return level == SQLITE_LOCK_EXCLUSIVE && file.sharers > 1 ? SQLITE_BUSY : SQLITE_OK;
  });
}

int map_memory_index(sqlite3_file* base, int region, int bytes, int extend, void volatile** out) {
  return on_memory_file(base, [&](MemoryHandle&, MemoryFile& file) {
    const auto index = static_cast<std::size_t>(region);
    while (extend != 0 && file.regions.size() <= index) file.regions.emplace_back(static_cast<std::size_t>(bytes));
    *out = index < file.regions.size() ? file.regions[index].data() : nullptr;
    return SQLITE_OK;
  });
}

int lock_memory_index(sqlite3_file* base, int offset, int count, int flags) {
  return on_memory_file(base, [&](MemoryHandle& handle, MemoryFile& file) {
    const auto first = static_cast<std::size_t>(offset);
    const std::size_t end = first + static_cast<std::size_t>(count);
    const bool locking = (flags & SQLITE_SHM_LOCK) != 0;
    const bool alone = (flags & SQLITE_SHM_EXCLUSIVE) != 0;
    for (std::size_t at = first; locking && at < end; ++at) {
      if (!handle.holds[at] && (alone ? file.holders[at] != 0 : file.holders[at] < 0)) return SQLITE_BUSY;
    }
    for (std::size_t at = first; at < end; ++at) {
      if (handle.holds[at] == locking) continue;
      handle.holds[at] = locking;
      int& holders = file.holders[at];
      holders = locking ? (alone ? -1 : holders + 1) : std::max(holders - 1, 0);
    }
    return SQLITE_OK;
  });
}

int unmap_memory_index(sqlite3_file* base, int erase) {
  lock_memory_index(base, 0, SQLITE_SHM_NLOCK, SQLITE_SHM_UNLOCK);
  return on_memory_file(base, [&](MemoryHandle&, MemoryFile& file) {
    if (erase != 0) file.regions.clear();
    return SQLITE_OK;
  });
}

int close_memory(sqlite3_file* base) {
  lock_memory(base, SQLITE_LOCK_NONE);
  // SQLite still uses the base part, so only the reference is let go.
  static_cast<MemoryHandle*>(base)->file.reset();
  return SQLITE_OK;
}

constexpr sqlite3_io_methods kMemoryMethods{
    .iVersion = 2,
    .xClose = close_memory,
    .xRead = read_memory,
    .xWrite = write_memory,
    .xTruncate = truncate_memory,
    .xSync = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xFileSize = measure_memory,
    .xLock = lock_memory,
    .xUnlock = lock_memory,
    .xCheckReservedLock = [](sqlite3_file*, int* reserved) { return *reserved = 0; },
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 512; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = map_memory_index,
    .xShmLock = lock_memory_index,
    .xShmBarrier = [](sqlite3_file* base) { on_memory_file(base, [](MemoryHandle&, MemoryFile&) { return 0; }); },
    .xShmUnmap = unmap_memory_index,
};

}  // namespace

struct MemoryVfs::Volume {
  sqlite3_vfs vfs;
  std::string name;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<MemoryFile>, std::less<>> files;

  static Volume& of(sqlite3_vfs* vfs) { return *static_cast<Volume*>(vfs->pAppData); }

  static int open(sqlite3_vfs* vfs, const char* path, sqlite3_file* base, int flags, int* granted) {
    auto* handle = new (base) MemoryHandle();
    try {
      handle->file = std::make_shared<MemoryFile>();
      const std::lock_guard lock(of(vfs).mutex);
      if (path != nullptr) handle->file = of(vfs).files.try_emplace(path, handle->file).first->second;
    } catch (const std::bad_alloc&) {
      handle->file.reset();
      return SQLITE_NOMEM;
    }
    handle->pMethods = &kMemoryMethods;
    if (granted != nullptr) *granted = flags;
    return SQLITE_OK;
  }

  static int remove(sqlite3_vfs* vfs, const char* path, int) {
    const std::lock_guard lock(of(vfs).mutex);
    const auto found = of(vfs).files.find(path);
    if (found != of(vfs).files.end()) of(vfs).files.erase(found);
    return SQLITE_OK;
  }

  static int exists(sqlite3_vfs* vfs, const char* path, int, int* found) {
    const std::lock_guard lock(of(vfs).mutex);
    *found = of(vfs).files.contains(path) ? 1 : 0;
    return SQLITE_OK;
  }

  static int full_path(sqlite3_vfs*, const char* path, int room, char* out) {
    sqlite3_snprintf(room, out, "%s", path);
    return SQLITE_OK;
  }
};

MemoryVfs::MemoryVfs() : volume_(std::make_unique<Volume>()) {
  volume_->name = "earmark-" + random_uuid();
  // Time, sleep and randomness stay the operating system's.
  sqlite3_vfs& vfs = volume_->vfs = *sqlite3_vfs_find(nullptr);
  vfs.szOsFile = sizeof(MemoryHandle);
  vfs.zName = volume_->name.c_str();
  vfs.pAppData = volume_.get();
  vfs.xOpen = Volume::open;
  vfs.xDelete = Volume::remove;
  vfs.xAccess = Volume::exists;
  vfs.xFullPathname = Volume::full_path;
  sqlite3_vfs_register(&vfs, 0);
}

MemoryVfs::~MemoryVfs() {
  sqlite3_vfs_unregister(&volume_->vfs);
}

const char* MemoryVfs::name() const {
  return volume_->name.c_str();
}

}  // namespace earmark::store
