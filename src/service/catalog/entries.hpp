#pragma once

#include "service/catalog/address.hpp"

/// What tables, generic tables and views have in common. `kind` is one of those three.
/// Each function that takes a Caller blocks, checks privileges, and changes things in one write.
namespace earmark::service {

/// The object, for a caller who may read it.
NodePtr require_readable(View& view, const Address& address, Kind kind);

/// Renames or moves it within its catalog. Its tags and its files stay.
void rename_entry(const Caller& caller, const Address& from, const Path& to, Kind kind);

/// Deletes no files. Returns it as it last was, with its `metadata_location`.
NodePtr drop_entry(const Caller& caller, const Address& address, Kind kind);

}  // namespace earmark::service
