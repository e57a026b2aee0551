#include "store/postgres/parameters.hpp"

#include <boost/endian/conversion.hpp>

namespace earmark::store {
namespace {

constexpr unsigned kBigintOid = 20;
constexpr unsigned kTextOid = 25;
constexpr unsigned kBigintArrayOid = 1016;
constexpr unsigned kTextArrayOid = 1009;
/// Dimensions, flags, element type, length and lower bound.
constexpr std::size_t kArrayHeaderBytes = 20;

template <typename Number>
void append_big_endian(std::string& out, Number number) {
  boost::endian::native_to_big_inplace(number);
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

BinaryParameters::BinaryParameters(const Statement& statement)
    : statement_(statement),
      values_(statement.types().size(), std::string(statement.takes_arrays() ? kArrayHeaderBytes : 0, '\0')) {}

std::vector<unsigned> BinaryParameters::types_of(const Statement& statement) {
  const unsigned integer = statement.takes_arrays() ? kBigintArrayOid : kBigintOid;
  const unsigned text = statement.takes_arrays() ? kTextArrayOid : kTextOid;
  std::vector<unsigned> types;
  types.reserve(statement.types().size());
  for (const char type : statement.types()) types.push_back(type == 'i' ? integer : text);
  return types;
}

void BinaryParameters::add_row(const Cells& cells) {
  for (std::size_t at = 0; at < values_.size(); ++at) {
    const Cell& cell = cells.at(at);
    const bool integer = statement_.types()[at] == 'i';
    const auto length = static_cast<std::uint32_t>(integer ? sizeof cell.integer : cell.text.size());
    if (statement_.takes_arrays()) append_big_endian(values_[at], length);
    if (integer) {
      append_big_endian(values_[at], cell.integer);
    } else {
      values_[at] += cell.text;
    }
    bytes_ += sizeof length + length;
  }
  ++rows_;
}

const std::vector<std::string>& BinaryParameters::finish() {
  for (std::size_t at = 0; statement_.takes_arrays() && at < values_.size(); ++at) {
    const unsigned element = statement_.types()[at] == 'i' ? kBigintOid : kTextOid;
    std::string header;
    for (const std::uint32_t word : {1U, 0U, element, static_cast<unsigned>(rows_), 1U}) {
      append_big_endian(header, word);
    }
    values_[at].replace(0, kArrayHeaderBytes, header);
  }
  return values_;
}

}  // namespace earmark::store
