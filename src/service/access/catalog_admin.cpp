#include "service/access/catalog_admin.hpp"

#include "service/access/grantees.hpp"

namespace earmark::service {

NodePtr create_managed_catalog(const files::Storage& storage, const Caller& caller, const std::string& name,
                               const CatalogSettings& settings) {
  read(caller, [](View& view) { view.rights().require_service_admin(); });
  check_not_reserved(Kind::catalog, name);
  const PreparedCatalog prepared = prepare_catalog(storage, *caller.realm, name, settings);
  return write(caller, [&](Txn& txn) {
    NodePtr catalog = create_catalog(txn, prepared);
    add_catalog_admin(txn, catalog);
    return catalog;
  });
}

NodePtr load_managed_catalog(View& view, std::string_view name) {
  Rights& rights = view.rights();
  NodePtr catalog = require_catalog(view, name);
  if (!rights.is_service_admin()) rights.require(Verb::read, *catalog->object);
  return catalog;
}

std::vector<NodePtr> list_managed_catalogs(View& view) {
  return list_managed(view, Kind::catalog);
}

}  // namespace earmark::service
