#include "cli/store_options.hpp"

#include "cli/settings/settings.hpp"

namespace earmark::cli {

std::vector<Option> store_options() {
  std::vector<Option> options = settings_options();
  std::erase_if(options, [](const Option& option) {
    return option.names != "--config" && option.names != "--data" && option.names != "--store" &&
           option.names != "--store-file";
  });
  return options;
}

StoreLocation resolve_store(const Arguments& arguments) {
  return load_settings(arguments).location;
}

std::string StoreLocation::name() const {
  if (url == "sqlite:" + (data / "earmark.db").string()) return data;
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string::npos) return url;
  // A password may stand before the host, or in the query.
  const std::size_t user_end = url.rfind('@', url.find('/', scheme_end + 3));
  const std::string place = url.substr(user_end == std::string::npos ? scheme_end + 3 : user_end + 1);
  return url.substr(0, scheme_end + 3) + place.substr(0, place.find('?'));
}

}  // namespace earmark::cli
