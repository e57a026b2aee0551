#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/sql/driver.hpp"

namespace earmark::store {

/// A statement's parameters in PostgreSQL's binary form: single values, or one array for each.
class BinaryParameters {
 public:
  explicit BinaryParameters(const Statement& statement);

  /// The type ids to prepare the statement with.
  static std::vector<unsigned> types_of(const Statement& statement);

  void add_row(const Cells& cells);
  std::size_t rows() const { return rows_; }
  std::size_t bytes() const { return bytes_; }
  /// After the last row.
  const std::vector<std::string>& finish();

 private:
  const Statement& statement_;
  std::vector<std::string> values_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace earmark::store
