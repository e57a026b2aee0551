#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>

#include <gmock/gmock.h>

#include "runtime/environment.hpp"
#include "support/stores.hpp"

namespace earmark::store {

/// What every store must do, at every schema version: the parameters are the kind of store and the version.
class Contract : public ::testing::TestWithParam<std::tuple<std::string, int>> {
 protected:
  static constexpr Id kCatalog = 1;

  Contract() : home_(std::get<0>(GetParam()), version()), store_(home_.open()) {}

  static int version() { return std::get<1>(GetParam()); }

  static Object object(Id id, Id parent, Kind kind, const std::string& name, std::int64_t dormant_ms = 0) {
    return {.id = id, .parent = parent, .catalog = kCatalog, .kind = kind, .name = name, .dormant_ms = dormant_ms};
  }

  /// Commits as the next revision, whose number is also its stamp.
  static void commit(Transaction& txn) {
    Head head = txn.head();
    head.stamp = ++head.revision;
    txn.commit(head, {head.revision, head.stamp, txn.head().stamp, std::vector<Id>{}});
  }

  void write(const std::function<void(Transaction&)>& body) {
    const auto txn = store_->begin(realm_);
    body(*txn);
    commit(*txn);
  }

  std::unique_ptr<Snapshot> read() { return store_->snapshot(realm_); }
  std::vector<Node> load(Id id) { return read()->load({&id, 1}); }

  static std::vector<Id> ids(const std::vector<Entry>& entries) {
    std::vector<Id> found;
    found.reserve(entries.size());
    for (const Entry& entry : entries) found.push_back(entry.id);
    return found;
  }

  /// 2000 bytes that do not compress.
  static std::string incompressible() {
    std::string text = random_bytes(kMaxValueBytes);
    for (char& letter : text) letter = static_cast<char>('!' + static_cast<unsigned char>(letter) % 90);
    return text;
  }

  test::StoreHome home_;
  std::unique_ptr<Store> store_;
  RealmId realm_ = store_->ensure_realm("default", "secret").id;
};

/// The part of the contract that needs kAssignmentSchema.
class AssignmentContract : public Contract {};

inline std::string contract_name(const ::testing::TestParamInfo<Contract::ParamType>& info) {
  return std::get<0>(info.param) + "_schema" + std::to_string(std::get<1>(info.param));
}

}  // namespace earmark::store
