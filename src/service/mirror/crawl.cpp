#include "service/mirror/crawl.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "service/mirror/threads.hpp"

namespace earmark::service::mirroring {
namespace {

/// This many failures in a row mean that the upstream is down, not that some of its tables are broken.
constexpr int kFailuresToAbandon = 32;

class Crawler {
 public:
  Crawler(Upstream& upstream, const Patience& patience, Progress& progress)
      : upstream_(upstream), patience_(patience), progress_(progress) {}

  Crawl run(const std::vector<Name>& known, const Sightings& earlier) {
    progress_.begin(Phase::listing, 0);
    upstream_.configure(patience_);
    list_top_level();
    walk();
    ask_for_namespaces(known);
    walk();

    std::vector<Name> names(crawl_.listed.begin(), crawl_.listed.end());
    for (const Name& name : known) {
      if (name.kind != Kind::namespace_ && !crawl_.listed.contains(name) && upstream_.covers(name)) {
        names.push_back(name);
      }
    }
    progress_.begin(Phase::reading, names.size());
    read_all(names, earlier);
    // A table that moved between two reads shows under both names; by now only one of them answers.
    read_all(names_sharing_identity(), {});

    crawl_.abandoned = given_up();
    std::sort(crawl_.skipped.begin(), crawl_.skipped.end());
    crawl_.skipped.erase(std::unique(crawl_.skipped.begin(), crawl_.skipped.end()), crawl_.skipped.end());
    return std::move(crawl_);
  }

 private:
  bool given_up() const { return abandoned_ || patience_.stop.stop_requested(); }

  void in_parallel(std::size_t count, const std::function<void(std::size_t)>& each) {
    for_each_in_parallel(count, upstream_.parallelism(), [&](std::size_t index) {
      if (!given_up()) each(index);
    });
  }

  /// The mutex is held, here and in the next two.
  void note_failure(const std::string& what, const Error& error) {
    crawl_.failures.push_back(fmt::format("Could not {}. {}", what, error.what()));
    if (error.kind() == ErrorKind::unavailable && ++failures_in_a_row_ >= kFailuresToAbandon) abandoned_ = true;
  }

  void skip(const Name& name, std::string_view why) {
    crawl_.unreadable.insert(name);
    crawl_.skipped.push_back(fmt::format("Skipped {}. {}", label_of(name), why));
  }

  void add(const Name& name) {
    const bool is_namespace = name.kind == Kind::namespace_;
    if ((is_namespace && crawl_.namespaces.contains(name.path)) || !upstream_.covers(name)) return;
    if (const auto why = upstream_.why_unusable(name, patience_)) {
      skip(name, *why);
    } else if (crawl_.namespaces.size() + crawl_.listed.size() >= kMaxUpstreamNames) {
      abandoned_ = true;
      fail(ErrorKind::too_large, "It has over {} names. Narrow the mirror with `include`.", kMaxUpstreamNames);
    } else if (is_namespace) {
      for (Path path = name.path; !path.empty() && crawl_.namespaces.insert(path).second; path.pop_back()) {
        if (upstream_.covers_contents(path)) unvisited_.push_back(path);
      }
    } else {
      crawl_.listed.insert(name);
      ++progress_.done;
    }
  }

  void list_top_level() {
    std::optional<std::vector<Path>> paths;
    try {
      paths = upstream_.list(Kind::namespace_, {}, patience_);
    } catch (const Error& error) {
      // A principal that is confined to the included namespaces need not see the top.
      if (error.kind() == ErrorKind::forbidden && !upstream_.included().empty()) return;
      fail(ErrorKind::unavailable, "Could not list the top-level namespaces. {}", error.what());
    }
    if (!paths) {
      fail(ErrorKind::unavailable,
           "The upstream answered 404 for its list of namespaces. Check the mirror's `warehouse` and `prefix`.");
    }
    for (const Path& path : *paths) add({Kind::namespace_, path});
  }

  /// Level by level. Each namespace is visited once, whatever the listings repeat.
  void walk() {
    const std::vector<Kind> kinds = {Kind::namespace_, Kind::table, Kind::view};
    while (!unvisited_.empty()) {
      const std::vector<Path> level = std::exchange(unvisited_, {});
      in_parallel(level.size() * kinds.size(),
                  [&](std::size_t index) { list(kinds[index % kinds.size()], level[index / kinds.size()]); });
    }
  }

  void list(Kind kind, const Path& parent) {
    try {
      const auto paths = upstream_.list(kind, parent, patience_);
      const std::lock_guard lock(mutex_);
      failures_in_a_row_ = 0;
      if (!paths) {
        crawl_.unreadable.insert({Kind::namespace_, parent});
        crawl_.vanished.insert({Kind::namespace_, parent});
        return;
      }
      for (const Path& path : *paths) add({kind, path});
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      crawl_.unlisted.insert(kind);
      note_failure(fmt::format("list the {}s in {}", noun_of(kind), printable(dotted(parent))), error);
    }
  }

  void ask_for_namespaces(const std::vector<Name>& known) {
    std::set<Name> wanted;
    for (const Path& path : upstream_.included()) wanted.insert({Kind::namespace_, path});
    std::copy_if(known.begin(), known.end(), std::inserter(wanted, wanted.end()), [&](const Name& name) {
      return name.kind == Kind::namespace_ && upstream_.covers_contents(name.path);
    });
    std::erase_if(wanted, [&](const Name& name) { return crawl_.namespaces.contains(name.path); });
    const std::vector<Name> names(wanted.begin(), wanted.end());
    in_parallel(names.size(), [&](std::size_t index) {
      try {
        const bool found = upstream_.has_namespace(names[index].path, patience_);
        const std::lock_guard lock(mutex_);
        if (found) add(names[index]);
      } catch (const Error& error) {
        const std::lock_guard lock(mutex_);
        crawl_.unlisted.insert(Kind::namespace_);
        note_failure("read " + label_of(names[index]), error);
      }
    });
    for (const Path& path : upstream_.included()) {
      if (crawl_.namespaces.contains(path) || !crawl_.failures.empty()) continue;
      crawl_.skipped.push_back(
          fmt::format("The upstream has no namespace {}, which `include` names.", printable(dotted(path))));
    }
  }

  void read_all(const std::vector<Name>& names, const Sightings& earlier) {
    in_parallel(names.size(), [&](std::size_t index) {
      const auto before = earlier.find(names[index]);
      read(names[index], before == earlier.end() ? nullptr : &before->second);
      if (progress_.done < progress_.total) ++progress_.done;
    });
  }

  void read(const Name& name, const Sighting* earlier) {
    try {
      std::optional<Loaded> loaded = upstream_.load(name, patience_, earlier);
      const std::lock_guard lock(mutex_);
      failures_in_a_row_ = 0;
      crawl_.sightings.erase(name);
      if (loaded) {
        if (const std::size_t count = loaded->sighting.columns_left_out; count > 0) {
          crawl_.skipped.push_back(
              fmt::format("Skipped {} of the columns of {}. A name cannot hold NUL.", count, label_of(name)));
        }
        crawl_.sightings.emplace(name, std::move(loaded->sighting));
        for (Path path = parent_path(name.path); !path.empty(); path.pop_back()) crawl_.namespaces.insert(path);
      } else if (crawl_.listed.contains(name)) {
        skip(name, "The upstream lists it, but answers 404 for it.");
        crawl_.vanished.insert(name);
      }
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      if (error.kind() == ErrorKind::unavailable) {
        crawl_.unreadable.insert(name);
        note_failure("read " + label_of(name), error);
      } else {
        skip(name, error.what());
      }
    }
  }

  std::vector<Name> names_sharing_identity() const {
    std::map<Identity, int> counts;
    for (const auto& [name, sighting] : crawl_.sightings) ++counts[sighting.identity()];
    std::vector<Name> names;
    for (const auto& [name, sighting] : crawl_.sightings) {
      if (counts[sighting.identity()] > 1) names.push_back(name);
    }
    return names;
  }

  Upstream& upstream_;
  const Patience& patience_;
  Progress& progress_;
  std::atomic<bool> abandoned_ = false;

  std::mutex mutex_;
  Crawl crawl_;
  std::vector<Path> unvisited_;
  int failures_in_a_row_ = 0;
};

}  // namespace

Crawl crawl_upstream(Upstream& upstream, const Patience& patience, const std::vector<Name>& known,
                     const Sightings& earlier, Progress& progress) {
  return Crawler(upstream, patience, progress).run(known, earlier);
}

}  // namespace earmark::service::mirroring
