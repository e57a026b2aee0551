#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sql/select/tables.hpp"

namespace earmark::sql {

/// An equality on a column that SQLite's planner offers to a table.
struct Equality {
  const ColumnSpec* column = nullptr;
  /// Its value is in the query's text, rather than in a row of another table.
  bool constant = false;
};

/// One use of a table in a query. In a join it is read again for each outer row. SQLite builds no index on a virtual
/// table, so if the source has none for the equalities, this reads the table once and indexes it by their columns.
class Scan {
 public:
  Scan(const TableSpec& table, std::vector<Equality> equalities);

  const std::vector<Equality>& equalities() const { return equalities_; }
  /// For the planner.
  double expected_rows() const;

  /// At least the rows that match, given a value for each equality. A NULL stands for a value that tells nothing.
  RowSource open(Scope& scope, std::span<const Cell> values);

 private:
  Filter filter_of(std::span<const Cell> values, bool constants_only) const;
  void build_index(Scope& scope, std::span<const Cell> values);

  const TableSpec* table_;
  std::vector<Equality> equalities_;
  bool indexed_by_source_ = false;
  /// How many more times the source is asked before the index is built.
  int direct_reads_ = 1;
  bool built_ = false;
  std::vector<Row> rows_;
  /// The hash of each row's varying columns, and its place in `rows_`, sorted.
  std::vector<std::pair<std::size_t, std::size_t>> index_;
};

}  // namespace earmark::sql
