#include "model/privilege.hpp"

#include <array>
#include <initializer_list>

namespace earmark {
namespace {

constexpr std::array<std::string_view, kPrivilegeCount> kPrivilegeNames{"CATALOG_MANAGE_ACCESS",
                                                                        "CATALOG_MANAGE_CONTENT",
                                                                        "CATALOG_MANAGE_METADATA",
                                                                        "CATALOG_READ_PROPERTIES",
                                                                        "CATALOG_WRITE_PROPERTIES",
                                                                        "CATALOG_ATTACH_TAG",
                                                                        "CATALOG_DETACH_TAG",
                                                                        "NAMESPACE_CREATE",
                                                                        "NAMESPACE_DROP",
                                                                        "NAMESPACE_LIST",
                                                                        "NAMESPACE_READ_PROPERTIES",
                                                                        "NAMESPACE_WRITE_PROPERTIES",
                                                                        "NAMESPACE_FULL_METADATA",
                                                                        "NAMESPACE_ATTACH_TAG",
                                                                        "NAMESPACE_DETACH_TAG",
                                                                        "TABLE_CREATE",
                                                                        "TABLE_DROP",
                                                                        "TABLE_LIST",
                                                                        "TABLE_READ_PROPERTIES",
                                                                        "TABLE_WRITE_PROPERTIES",
                                                                        "TABLE_FULL_METADATA",
                                                                        "TABLE_ATTACH_TAG",
                                                                        "TABLE_DETACH_TAG",
                                                                        "VIEW_CREATE",
                                                                        "VIEW_DROP",
                                                                        "VIEW_LIST",
                                                                        "VIEW_READ_PROPERTIES",
                                                                        "VIEW_WRITE_PROPERTIES",
                                                                        "VIEW_FULL_METADATA",
                                                                        "VIEW_ATTACH_TAG",
                                                                        "VIEW_DETACH_TAG",
                                                                        "STAGE_CREATE",
                                                                        "STAGE_DROP",
                                                                        "STAGE_LIST",
                                                                        "STAGE_READ_PROPERTIES",
                                                                        "STAGE_WRITE_PROPERTIES",
                                                                        "STAGE_FULL_METADATA",
                                                                        "STAGE_ATTACH_TAG",
                                                                        "STAGE_DETACH_TAG",
                                                                        "CONNECTION_CREATE",
                                                                        "CONNECTION_DROP",
                                                                        "CONNECTION_LIST",
                                                                        "CONNECTION_READ_PROPERTIES",
                                                                        "CONNECTION_WRITE_PROPERTIES",
                                                                        "CONNECTION_FULL_METADATA",
                                                                        "CONNECTION_ATTACH_TAG",
                                                                        "CONNECTION_DETACH_TAG",
                                                                        "TABLE_READ_DATA",
                                                                        "TABLE_WRITE_DATA",
                                                                        "TAG_CREATE",
                                                                        "TAG_DROP",
                                                                        "TAG_LIST",
                                                                        "TAG_READ",
                                                                        "TAG_WRITE",
                                                                        "TAG_FULL_METADATA",
                                                                        "TAG_ATTACH",
                                                                        "TAG_DETACH",
                                                                        "ROLE_USAGE"};

/// The privileges of one kind of object, in the order of Verb, and the one that gives the first five.
struct Family {
  Kind kind;
  std::array<Privilege, 7> verbs;
  Privilege full_metadata;
};

constexpr auto kFamilies = [] {
  using enum Privilege;
  return std::array<Family, 6>{{
      {Kind::namespace_,
       {namespace_create, namespace_drop, namespace_list, namespace_read_properties, namespace_write_properties,
        namespace_attach_tag, namespace_detach_tag},
       namespace_full_metadata},
      {Kind::table,
       {table_create, table_drop, table_list, table_read_properties, table_write_properties, table_attach_tag,
        table_detach_tag},
       table_full_metadata},
      {Kind::view,
       {view_create, view_drop, view_list, view_read_properties, view_write_properties, view_attach_tag,
        view_detach_tag},
       view_full_metadata},
      {Kind::stage,
       {stage_create, stage_drop, stage_list, stage_read_properties, stage_write_properties, stage_attach_tag,
        stage_detach_tag},
       stage_full_metadata},
      {Kind::connection,
       {connection_create, connection_drop, connection_list, connection_read_properties, connection_write_properties,
        connection_attach_tag, connection_detach_tag},
       connection_full_metadata},
      {Kind::tag, {tag_create, tag_drop, tag_list, tag_read, tag_write, tag_attach, tag_detach}, tag_full_metadata},
  }};
}();

constexpr Privileges bits(std::initializer_list<Privilege> privileges) {
  Privileges all = 0;
  for (const Privilege privilege : privileges) all |= bit(privilege);
  return all;
}

/// What implies what.
constexpr auto kImplied = [] {
  using enum Privilege;
  std::array<Privileges, kPrivilegeCount> table{};
  const auto gives = [&](Privilege held, std::initializer_list<Privilege> also) {
    table.at(static_cast<std::size_t>(held)) |= bits(also);
  };
  gives(catalog_manage_content, {catalog_manage_metadata, table_write_data});
  gives(catalog_manage_metadata, {catalog_write_properties, catalog_attach_tag, catalog_detach_tag});
  gives(catalog_write_properties, {catalog_read_properties});
  gives(table_write_data, {table_read_data, table_write_properties});
  gives(table_read_data, {table_read_properties});
  for (const Family& family : kFamilies) {
    const auto [create, drop, list, read, write, attach, detach] = family.verbs;
    gives(catalog_manage_metadata, {family.full_metadata, attach, detach});
    gives(family.full_metadata, {create, drop, list, read, write});
    gives(write, {read});
    gives(read, {list});
    gives(create, {list});
  }
  for (std::size_t via = 0; via < table.size(); ++via) {
    table.at(via) |= Privileges{1} << via;
    for (Privileges& row : table) {
      if (((row >> via) & 1) != 0) row |= table.at(via);
    }
  }
  return table;
}();

const Family* family_of(Kind kind) {
  for (const Family& family : kFamilies) {
    if (family.kind == (kind == Kind::generic_table ? Kind::table : kind)) return &family;
  }
  return nullptr;
}

}  // namespace

std::string_view name_of(Privilege privilege) {
  return kPrivilegeNames.at(static_cast<std::size_t>(privilege));
}

std::optional<Privilege> find_privilege(std::string_view name) {
  for (std::size_t index = 0; index < kPrivilegeNames.size(); ++index) {
    const auto privilege = static_cast<Privilege>(index);
    if (kPrivilegeNames[index] == name && privilege != Privilege::role_usage) return privilege;
  }
  return std::nullopt;
}

Privileges implied_by(Privilege privilege) {
  return kImplied.at(static_cast<std::size_t>(privilege));
}

Privileges privileges_about(Kind kind) {
  using enum Privilege;
  if (kind == Kind::catalog) {
    return bits({catalog_manage_access, catalog_manage_content, catalog_manage_metadata, catalog_read_properties,
                 catalog_write_properties, catalog_attach_tag, catalog_detach_tag});
  }
  const Family* family = family_of(kind);
  if (family == nullptr) return 0;
  Privileges all = bit(family->full_metadata);
  for (const Privilege privilege : family->verbs) all |= bit(privilege);
  return family->kind == Kind::table ? all | bits({table_read_data, table_write_data}) : all;
}

bool grantable_on(Privilege privilege, Kind kind) {
  using enum Privilege;
  Privileges allowed = privileges_about(kind);
  if (kind == Kind::catalog) allowed = ~bit(role_usage);
  if (kind == Kind::namespace_) {
    // As in Polaris, the two wide privileges can be kept to one namespace.
    allowed |= privileges_about(Kind::table) | privileges_about(Kind::view) |
               bits({catalog_manage_content, catalog_manage_metadata});
  } else if (kind != Kind::catalog && allowed != 0) {
    allowed &= ~bit(privilege_to(Verb::create, kind));
  }
  return (allowed & bit(privilege)) != 0;
}

Privilege privilege_to(Verb verb, Kind kind) {
  if (const Family* family = family_of(kind)) return family->verbs.at(static_cast<std::size_t>(verb));
  if (kind == Kind::catalog) {
    if (verb == Verb::read) return Privilege::catalog_read_properties;
    if (verb == Verb::write) return Privilege::catalog_write_properties;
    if (verb == Verb::attach) return Privilege::catalog_attach_tag;
    if (verb == Verb::detach) return Privilege::catalog_detach_tag;
  }
  fail(ErrorKind::internal, "No privilege stands for that operation on a {}.", noun_of(kind));
}

}  // namespace earmark
