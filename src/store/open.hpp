#pragma once

#include <memory>
#include <string>

#include "store/store.hpp"

namespace earmark::store {

struct StoreOptions {
  /// The most connections that read at once.
  std::size_t connections = 16;
};

/// Opens `sqlite:PATH`, `memory:` or `postgresql://...` for serving.
std::unique_ptr<Store> open_store(const std::string& url, const StoreOptions& options = {});

}  // namespace earmark::store
