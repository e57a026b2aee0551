#include "service/core/realm.hpp"

#include <future>
#include <unordered_map>

#include "runtime/metrics.hpp"
#include "service/core/cache.hpp"
#include "service/core/follower.hpp"
#include "service/core/loading.hpp"
#include "service/core/writer.hpp"

namespace earmark::service {
namespace {

/// Not a std::exception, so that no handler of errors takes it for one.
struct CacheMiss {};

/// Sees the cache alone, and holds it still.
class CachedView final : public View {
 public:
  CachedView(const Caller& caller, const Cache& cache) : View(caller), reader_(cache), lens_(reader_.lens()) {}

  Revision revision() const override { return lens_.revision; }
  NodePtr get(Id id) override { return hit(reader_.get(lens_, id)); }
  NodePtr child(Id parent, Kind kind, std::string_view name) override {
    return hit(reader_.child(lens_, parent, name_space_of(kind), name));
  }
  std::vector<NodePtr> get_all(std::span<const Id> /*ids*/) override { throw CacheMiss(); }
  std::vector<NodePtr> child_all(std::span<const store::NameKey> /*keys*/) override { throw CacheMiss(); }
  store::Snapshot& store() override { throw CacheMiss(); }

 private:
  static NodePtr hit(NodePtr node) {
    if (!node) throw CacheMiss();
    return node;
  }

  Cache::Reader reader_;
  Cache::Lens lens_;
};

/// Sees one snapshot of the store, through the cache.
class SnapshotView final : public View {
 public:
  SnapshotView(const Caller& caller, Cache& cache, store::Snapshot& snapshot, Cache::Lens lens)
      : View(caller), cache_(cache), snapshot_(snapshot), lens_(lens) {}

  Revision revision() const override { return snapshot_.head().revision; }

  NodePtr get(Id id) override {
    if (NodePtr node = Cache::Reader(cache_).get(lens_, id)) return node;
    if (const auto found = lately_.find(id); found != lately_.end()) return found->second;
    return remember(get_all({&id, 1}).front());
  }

  NodePtr child(Id parent, Kind kind, std::string_view name) override {
    if (NodePtr node = Cache::Reader(cache_).child(lens_, parent, name_space_of(kind), name)) return node;
    const store::NameKey key{parent, name_space_of(kind), std::string(name)};
    return remember(child_all({&key, 1}).front());
  }

  std::vector<NodePtr> get_all(std::span<const Id> ids) override {
    std::vector<NodePtr> nodes =
        from_cache(ids, [&](const Cache::Reader& reader, Id id) { return reader.get(lens_, id); });
    cache_.fill(lens_, load_missing(snapshot_, ids, nodes));
    return nodes;
  }

  std::vector<NodePtr> child_all(std::span<const store::NameKey> keys) override {
    const std::vector<NodePtr> nodes = from_cache(keys, [&](const Cache::Reader& reader, const store::NameKey& key) {
      return reader.child(lens_, key.parent, key.space, key.name);
    });
    return get_all(find_missing(snapshot_, keys, nodes));
  }

  store::Snapshot& store() override { return snapshot_; }

  Listing listing(const std::string& key, const std::function<Listing()>& list) override {
    if (std::optional<Listing> known = cache_.listing(lens_, key)) return *known;
    Listing made = list();
    cache_.keep_listing(lens_, key, made);
    return made;
  }

 private:
  static constexpr std::size_t kMaxRemembered = 4096;

  template <typename Key, typename Lookup>
  std::vector<NodePtr> from_cache(std::span<const Key> keys, const Lookup& lookup) const {
    std::vector<NodePtr> nodes;
    nodes.reserve(keys.size());
    const Cache::Reader reader(cache_);
    for (const Key& key : keys) nodes.push_back(lookup(reader, key));
    return nodes;
  }

  /// A long read asks for the same tags and namespaces at every row, and the cache may have moved past them.
  NodePtr remember(NodePtr node) {
    if (lately_.size() >= kMaxRemembered) lately_.clear();
    if (node) lately_.emplace(node->id(), node);
    return node;
  }

  Cache& cache_;
  store::Snapshot& snapshot_;
  Cache::Lens lens_;
  std::unordered_map<Id, NodePtr> lately_;
};

}  // namespace

Realm::Realm(store::Store& store, store::RealmInfo info, const Options& options, std::size_t cache_bytes)
    : store_(store),
      info_(std::move(info)),
      options_(options),
      abilities_(store.abilities()),
      cache_(std::make_unique<Cache>(cache_bytes)),
      follower_(std::make_unique<Follower>(store, info_.id, *cache_)),
      writer_(std::make_unique<Writer>(store, info_.id, options, *cache_, *follower_)) {}

Realm::~Realm() = default;

void Realm::read(const Caller& caller, const Reading& reading) {
  const Cache::Lens before = cache_->lens();
  const std::unique_ptr<store::Snapshot> snapshot = store_.snapshot(info_.id);
  SnapshotView view(caller, *cache_, *snapshot, cache_->follow(*snapshot, before));
  view.rights();
  reading(view);
}

void Realm::when_current(Done done) {
  follower_->when_current(std::move(done));
}

bool Realm::read_cached(const Caller& caller, const Reading& reading) {
  static const metrics::Counter hits("earmark_cache_hits_total", "Tag reads answered from the cache alone.");
  static const metrics::Counter misses("earmark_cache_misses_total", "Tag reads that needed the store.");
  try {
    CachedView view(caller, *cache_);
    view.rights();
    reading(view);
  } catch (const CacheMiss&) {
    misses.add();
    return false;
  }
  hits.add();
  return true;
}

void Realm::write(const Caller& caller, const Writing& writing, Weight weight) {
  // Shared, since the writer may still be inside set_value when this thread wakes.
  const auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  std::future<std::exception_ptr> error = outcome->get_future();
  write_later(
      caller, std::cref(writing), [outcome](std::exception_ptr each) { outcome->set_value(std::move(each)); }, weight);
  if (const std::exception_ptr thrown = error.get()) std::rethrow_exception(thrown);
}

void Realm::write_later(Caller caller, Writing writing, Done done, Weight weight) {
  writer_->submit({std::move(caller), std::move(writing), std::move(done), weight});
}

std::shared_ptr<void> Realm::when_past(Revision revision, std::function<void()> wake) {
  return follower_->when_past(revision, std::move(wake));
}

void Realm::check_store() {
  store_.probe(info_.id);
}

}  // namespace earmark::service
