#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

/// The file through which a server hands its first credentials to the client commands of the same user.
namespace earmark::client {

struct SavedLogin {
  /// Tells stores apart across restarts: an absolute data folder, or a store's URL without its password.
  std::string store;
  /// Where that store was last served. Empty once another store has been served there.
  std::string url;
  std::string realm = "default";
  std::string client_id;
  std::string client_secret;
};

/// Most recently served first. Empty if there is no file; throws `invalid` if it cannot be read.
std::vector<SavedLogin> saved_logins();

/// Adds or replaces the login for its store and realm, durably and with mode 0600. Returns the file's path.
/// Its `url` may be left empty for note_serving() to fill in. Throws `unavailable` if it cannot be saved.
std::filesystem::path save_login(const SavedLogin& login);

/// For every start of a server, once it listens: points the store's logins at `url` and makes them the default, and
/// takes `url` from those of other stores. Makes no file if there is none.
void note_serving(std::string_view store, std::string_view url);

/// `url` as logins are saved and compared: a scheme, a lower-case host, no trailing slash, and loopback in place of
/// "every address". Throws `invalid` unless it is an http or https address without credentials.
std::string canonical_url(std::string_view url);

}  // namespace earmark::client
