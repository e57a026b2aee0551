#pragma once

#include <string>
#include <vector>

#include "service/mirror/crawl.hpp"
#include "service/mirror/holdings.hpp"

namespace earmark::service::mirroring {

/// What a crawl found to differ from the holdings, other than absences. Borrows from the crawl.
struct Plan {
  std::vector<Path> namespaces;
  /// One write each. Objects that take one another's names are in the same one.
  std::vector<std::vector<const Sighting*>> batches;
  /// Sentences on the names that cannot be mirrored beside another.
  std::vector<std::string> skipped;
};

Plan plan_changes(const Holdings& holdings, const Crawl& crawl, std::size_t batch_size);

}  // namespace earmark::service::mirroring
